//! A daemon's accounts, and which of them a request means.

use std::collections::BTreeMap;

use orga_api::value::{AccountName, invalid};
use orga_api::{Code, Result};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Call;

/// A daemon's accounts. A request reaches only those that its permit allows.
pub struct Accounts<A>(Vec<Named<A>>);

/// An account with its name.
#[derive(derive_more::Deref)]
pub struct Named<A> {
    /// The name of its table in the configuration.
    pub name: AccountName,
    #[deref]
    account: A,
}

impl<A> Accounts<A> {
    /// Makes an account of each table.
    pub fn new<T>(
        tables: &BTreeMap<AccountName, T>,
        mut make: impl FnMut(&AccountName, &T) -> Result<A>,
    ) -> Result<Self> {
        let accounts = tables.iter().map(|(name, table)| {
            let account =
                make(name, table).map_err(|error| error.within(format!("account {name}")))?;
            let name = name.clone();
            Ok(Named { name, account })
        });
        accounts.collect::<Result<_>>().map(Self)
    }

    /// The account that was asked for, or else all of the caller's. Never none.
    pub fn for_read(&self, call: &Call, asked: Option<&AccountName>) -> Result<Vec<&Named<A>>> {
        let chosen = self
            .granted(call)
            .filter(|one| asked.is_none_or(|name| *name == one.name));
        let chosen: Vec<_> = chosen.collect();
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let error = match asked {
            Some(name) if !call.permit.accounts.allows(name) => {
                Code::Denied.because(format!("you may not use the account {name}"))
            }
            Some(name) => Code::NotFound.because(format!("there is no account {name}")),
            None if self.0.is_empty() => {
                Code::NotFound.because("no account is configured for this")
            }
            None => Code::Denied.because("you may use none of the accounts for this"),
        };
        Err(error.hint("`status` lists your accounts."))
    }

    /// The account that was asked for, or else the caller's only one.
    pub fn for_write(&self, call: &Call, asked: Option<&AccountName>) -> Result<&Named<A>> {
        match self.for_read(call, asked)?[..] {
            [only] => Ok(only),
            ref several => {
                let names: Vec<&str> = several.iter().map(|one| &*one.name).collect();
                Err(
                    invalid("you have several accounts, and a write must name one")
                        .hint(format!("Give --account with one of: {}.", names.join(", "))),
                )
            }
        }
    }

    /// Every account, for work that is no caller's.
    pub fn all(&self) -> &[Named<A>] {
        &self.0
    }

    /// The name of the first account that `test` picks, granted or not, for [`Self::for_write`].
    pub fn name_where(&self, test: impl Fn(&Named<A>) -> bool) -> Option<&AccountName> {
        self.0.iter().find(|one| test(one)).map(|one| &one.name)
    }

    /// The `account` of an item in a reply: there only for a caller who has several.
    pub fn label(&self, call: &Call, account: &Named<A>) -> Option<String> {
        self.granted(call).nth(1).map(|_| account.name.to_string())
    }

    /// The caller's accounts for `status`: the name of each, and the fields of `details`.
    pub fn describe<D: Serialize>(&self, call: &Call, details: impl Fn(&A) -> D) -> Vec<Value> {
        let describe = |one: &Named<A>| {
            let mut fields = Map::from_iter([("name".to_owned(), Value::from(&*one.name))]);
            if let Ok(Value::Object(details)) = serde_json::to_value(details(one)) {
                fields.extend(details);
            }
            Value::Object(fields)
        };
        self.granted(call).map(describe).collect()
    }

    fn granted(&self, call: &Call) -> impl Iterator<Item = &Named<A>> {
        self.0
            .iter()
            .filter(|one| call.permit.accounts.allows(&one.name))
    }
}
