//! From a route to the daemon's operation, and back.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Router, middleware};
use futures_util::StreamExt;
use orga_api::mailbox::http;
use orga_api::value::size_in_words;
use orga_api::{KIB, Operation};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use crate::failure::{Failure, Json};
use crate::{Bridge, events, gate};

const MAX_BODY_BYTES: usize = 256 * KIB;
const BODY_TIME: Duration = Duration::from_secs(20);

type Answer<O> = Result<Json<<O as Operation>::Reply>, Failure>;

pub(crate) fn router(bridge: Arc<Bridge>) -> Router {
    let routes = Router::new()
        .route("/mailbox/send", post(send))
        .route("/mailbox/query", post(windowed::<http::Query>))
        .route("/mailbox/check", post(windowed::<http::Check>))
        .route("/mailbox/ack", post(relay::<http::Ack>))
        .route("/mailbox/ack-many", post(relay::<http::AckMany>))
        .route("/mailbox/unread-count", post(relay::<http::UnreadCount>))
        .route("/mailbox/agents/register", post(relay::<http::Register>))
        .route("/mailbox/agents/heartbeat", post(relay::<http::Heartbeat>))
        .route(
            "/mailbox/register-client",
            post(relay::<http::RegisterClient>),
        )
        .route("/mailbox/heartbeat", post(relay::<http::ClientHeartbeat>))
        .route("/mailbox/purge-clients", post(relay::<http::PurgeClients>))
        .route("/mailbox/agents", get(agents::<false>))
        .route("/mailbox/agents/online", get(agents::<true>))
        .route("/mailbox/events", get(events::stream))
        .method_not_allowed_fallback(no_route)
        .fallback(no_route)
        .with_state(bridge.clone());
    // Around the whole router, so that a caller without the token learns nothing of the routes.
    Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn_with_state(bridge, gate::admit))
}

async fn no_route(body: Body) -> Failure {
    gate::discard(body).await;
    Failure::no_route()
}

async fn send(bridge: State<Arc<Bridge>>, body: Body) -> Result<impl IntoResponse, Failure> {
    Ok((
        StatusCode::CREATED,
        relay::<http::Send>(bridge, body).await?,
    ))
}

async fn relay<O>(State(bridge): State<Arc<Bridge>>, body: Body) -> Answer<O>
where
    O: Operation<Reply: DeserializeOwned>,
{
    let arguments = Value::Object(read_object(body).await?);
    Ok(Json(bridge.daemon.ask::<O>(&arguments).await?))
}

/// A route that heeds `?sinceMs=`.
async fn windowed<O>(State(bridge): State<Arc<Bridge>>, uri: Uri, body: Body) -> Answer<O>
where
    O: Operation<Reply: DeserializeOwned>,
{
    let mut arguments = read_object(body).await?;
    arguments.insert("sinceMs".into(), since_ms(&uri)?.into());
    Ok(Json(bridge.daemon.ask::<O>(&arguments.into()).await?))
}

async fn agents<const ONLINE: bool>(State(bridge): State<Arc<Bridge>>) -> Answer<http::Agents> {
    let arguments = json!({"online": ONLINE});
    Ok(Json(bridge.daemon.ask::<http::Agents>(&arguments).await?))
}

/// The window, if there is one. 0 means none.
pub(crate) fn since_ms(uri: &Uri) -> Result<Option<u64>, Failure> {
    let mut pairs = uri.query().unwrap_or_default().split('&');
    let Some(given) = pairs.find_map(|pair| pair.strip_prefix("sinceMs=")) else {
        return Ok(None);
    };
    match given.parse() {
        Ok(0) => Ok(None),
        Ok(milliseconds) => Ok(Some(milliseconds)),
        Err(_) => Err(Failure::invalid(
            "sinceMs: expected a whole number of milliseconds",
        )),
    }
}

async fn read_object(body: Body) -> Result<Map<String, Value>, Failure> {
    let bytes = timeout(BODY_TIME, read_bytes(body)).await;
    let bytes = bytes.map_err(|_| Failure::invalid("the body did not arrive in time"))??;
    if bytes.trim_ascii().is_empty() {
        return Ok(Map::new());
    }
    let Value::Object(mut fields) = serde_json::from_slice(&bytes)
        .map_err(|error| Failure::invalid(format!("the body is not valid JSON: {error}")))?
    else {
        return Err(Failure::invalid("the body must be a JSON object"));
    };
    // To the JavaScript that clients were written against, 5.0 and 5e3 are whole numbers.
    for value in fields.values_mut().filter(|value| value.is_f64()) {
        if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0) {
            *value = (whole as i64).into();
        }
    }
    Ok(fields)
}

async fn read_bytes(body: Body) -> Result<Vec<u8>, Failure> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        bytes.extend(chunk.map_err(|_| Failure::invalid("the body broke off"))?);
        if bytes.len() > MAX_BODY_BYTES {
            gate::discard(Body::from_stream(chunks)).await;
            let limit = size_in_words(MAX_BODY_BYTES);
            return Err(Failure::invalid(format!(
                "the body is too large: it has at most {limit}"
            )));
        }
    }
    Ok(bytes)
}
