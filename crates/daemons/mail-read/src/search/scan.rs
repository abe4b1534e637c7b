//! A search's candidates in one or more folders, last arrived first.
//!
//! Within a folder that is the order of UIDs. Several folders are merged by arrival time. The
//! server is asked only about mail that the index lacks, and only once a page gets that far.

use orga_api::Result;
use orga_daemon::Call;

use super::cursor::Cursor;
use super::filter::Filter;
use super::source::Source;
use crate::folder::{AllowedFolder, run_pipelines, unless_refused};
use crate::index::{self, Standing, messages};
use crate::location::{Location, unless_gone};
use crate::stored::BATCH;

/// Hits whose dates are fetched at a time when many of them may be ruled out.
const PREFILTERED_AT_ONCE: usize = 400;
/// Hits of a folder whose arrival is known before it is merged with others.
const LOOKAHEAD: usize = 100;

pub(super) struct Scan<'a, 'f> {
    sources: Vec<Source<'a>>,
    filter: &'f Filter,
    /// Whether a folder that the server refuses is left out.
    is_broad: bool,
    /// The names of those that were.
    pub(super) refused: Vec<String>,
}

impl<'a, 'f> Scan<'a, 'f> {
    /// The folders must be in the order of their accounts.
    pub(super) async fn begin(
        call: &Call,
        mut folders: Vec<AllowedFolder<'a>>,
        filter: &'f Filter,
        cursor: &Cursor,
        is_broad: bool,
    ) -> Result<Self> {
        folders.retain(|folder| {
            !(filter.needs_index() && matches!(folder.standing, Standing::Refused))
        });
        let sources = folders.into_iter().map(|folder| {
            let position = cursor.position(&folder);
            Source::on_server(folder, position)
        });
        let mut sources = Vec::from_iter(sources);
        let account = |source: &Source<'a>| &source.folder.account().name;
        for sources in sources.chunk_by_mut(|one, other| account(one) == account(other)) {
            ask_index(call, sources, filter).await?;
        }
        let mut scan = Self {
            sources,
            filter,
            is_broad,
            refused: Vec::new(),
        };
        scan.search_flags().await?;
        Ok(scan)
    }

    /// The next `count` candidates. None at the end.
    pub(super) async fn next(&mut self, count: usize) -> Result<Vec<Location<'a>>> {
        self.search(count).await?;
        self.sources.retain(|source| !source.is_exhausted());
        if let [only] = &mut self.sources[..]
            && !only.needs_prefilter(self.filter)
        {
            return Ok(std::iter::from_fn(|| only.pop()).take(count).collect());
        }
        while self.fetch_dates(count).await? {}
        let pop_newest = || {
            (self.sources.iter_mut().rev())
                .max_by_key(|source| source.next_time())?
                .pop()
        };
        Ok(std::iter::from_fn(pop_newest).take(count).collect())
    }

    /// Without CONDSTORE the index has no flags, so the server says which messages have the wanted ones.
    async fn search_flags(&mut self) -> Result<()> {
        let criteria = &self.filter.criteria.flags;
        let lacks_flags = |source: &&mut Source<'a>| {
            !criteria.is_empty()
                && !source.is_exhausted()
                && source.folder.indexed().is_some_and(|one| !one.has_flags)
        };
        let sources = Vec::from_iter(self.sources.iter_mut().filter(lacks_flags));
        let folders = sources.iter().map(|source| &source.folder);
        let pipelines = folders.map(|folder| (folder, folder.pipeline().search(criteria.clone())));
        let outcomes = run_pipelines(pipelines.collect()).await?;
        for (source, outcome) in sources.into_iter().zip(outcomes) {
            source.narrow_to(&unless_gone(outcome)?.hits);
        }
        Ok(())
    }

    /// Searches on the server wherever the index has fewer than `count` candidates left.
    async fn search(&mut self, count: usize) -> Result<()> {
        let criteria = &self.filter.criteria;
        let short = Vec::from_iter(
            self.sources
                .iter_mut()
                .filter(|source| source.needs_search(count)),
        );
        let pipelines = short.iter().flat_map(|source| {
            let both = criteria.signed.iter().chain([&criteria.all]);
            both.map(|criteria| (&source.folder, source.search(criteria)))
        });
        let mut outcomes = run_pipelines(pipelines.collect()).await?.into_iter();

        let mut crowded = Vec::new();
        for source in short {
            // Some servers search no header.
            let signed = criteria.signed.as_ref().and_then(|_| outcomes.next()?.ok());
            let signed = signed.unwrap_or_default().hits;
            let Some(outcome) = outcomes.next() else {
                break;
            };
            let replies = match self.is_broad {
                true => unless_refused(source.folder.listed(), outcome)?,
                false => Some(outcome?),
            };
            match (replies, &criteria.narrower) {
                (Some(replies), Some(narrower)) if replies.hits.len() > BATCH => {
                    crowded.push((source, narrower, signed))
                }
                (Some(replies), _) => source.add_hits(replies, signed)?,
                (None, _) => {
                    source.give_up();
                    self.refused.push(source.folder.name());
                }
            }
        }

        // A word such as "transfer" is in the header of nearly every message.
        let pipelines = crowded.iter().flat_map(|(source, narrower, _)| {
            [&narrower.shown, &narrower.by_file_name]
                .map(|criteria| (&source.folder, source.search(criteria)))
        });
        let mut outcomes = run_pipelines(pipelines.collect()).await?.into_iter();
        for (source, _, signed) in crowded {
            if let Some((shown, by_file_name)) = outcomes.next().zip(outcomes.next()) {
                source.add_hits(shown?, [by_file_name?.hits, signed].concat())?;
            }
        }
        Ok(())
    }

    /// Learns the arrival of more hits, wherever fewer than `count` are known. False if nowhere.
    async fn fetch_dates(&mut self, count: usize) -> Result<bool> {
        let filter = self.filter;
        let at_once = |source: &Source<'_>| match source.needs_prefilter(filter) {
            true => PREFILTERED_AT_ONCE,
            false => count.max(LOOKAHEAD),
        };
        let mut short = Vec::from_iter(
            self.sources
                .iter_mut()
                .filter(|source| source.needs_dates(count)),
        );
        let pipelines = (short.iter())
            .map(|source| (&source.folder, source.fetch_dates(filter, at_once(source))));
        let outcomes = run_pipelines(pipelines.collect()).await?;
        for (source, outcome) in short.iter_mut().zip(outcomes) {
            source.add_dates(filter, at_once(source), unless_gone(outcome)?);
        }
        Ok(!short.is_empty())
    }
}

/// Gives the sources of one account the index's candidates.
async fn ask_index(call: &Call, sources: &mut [Source<'_>], filter: &Filter) -> Result<()> {
    let indexed = || {
        sources
            .iter()
            .filter_map(|source| Some((&source.folder, source.folder.indexed()?)))
    };
    let Some((_, first)) = indexed().next() else {
        return Ok(());
    };
    let ids = Vec::from_iter(indexed().map(|(_, current)| current.id));
    let also = filter.only_held.iter().flatten().filter_map(|named| {
        let (_, current) = indexed()
            .find(|(folder, one)| one.validity == named.validity && named.is_in(folder))?;
        Some((current.id, named.uid))
    });
    let (also, query) = (Vec::from_iter(also), filter.query.clone());
    let found = first.database.run(call, move |db| {
        messages::candidates(db, &ids, &query, &also)
    });
    let mut found = found.await.unwrap_or_default();
    for source in sources {
        let current = source.folder.indexed();
        match current.and_then(|current| Some((current.validity, found.remove(&current.id)?))) {
            Some((validity, candidates)) => source.use_index(validity, candidates, filter)?,
            None if filter.needs_index() => return Err(index::lost()),
            None => {}
        }
    }
    Ok(())
}
