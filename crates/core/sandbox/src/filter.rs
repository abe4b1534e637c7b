//! seccomp: a list of the system calls that are allowed, some only with certain arguments.

use std::collections::BTreeMap;
use std::io;

use nix::libc::{self, c_int, c_long};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// A test of the low 32 bits of an argument, which are all that the kernel reads of an `int`.
#[derive(Clone, Copy)]
pub(crate) struct Argument {
    index: u8,
    mask: c_int,
    value: c_int,
}

impl Argument {
    pub(crate) fn is(index: u8, value: c_int) -> Self {
        Self::masked(index, !0, value)
    }

    pub(crate) fn lacks(index: u8, flags: c_int) -> Self {
        Self::masked(index, flags, 0)
    }

    pub(crate) fn masked(index: u8, mask: c_int, value: c_int) -> Self {
        Self { index, mask, value }
    }

    fn condition(&self) -> Result<SeccompCondition, BackendError> {
        let comparison = SeccompCmpOp::MaskedEq(self.mask.cast_unsigned().into());
        let value = self.value.cast_unsigned().into();
        SeccompCondition::new(self.index, SeccompCmpArgLen::Dword, comparison, value)
    }
}

/// For each allowed call, the forms that it may take. A form with no test fits any arguments.
#[derive(Default)]
pub(crate) struct Filter(BTreeMap<c_long, Vec<Vec<Argument>>>);

impl Filter {
    pub(crate) fn allow(&mut self, calls: &[c_long]) -> &mut Self {
        for &call in calls {
            self.allow_if(call, &[]);
        }
        self
    }

    pub(crate) fn allow_if(&mut self, call: c_long, arguments: &[Argument]) -> &mut Self {
        self.0.entry(call).or_default().push(arguments.to_vec());
        self
    }

    /// Makes every other call fail, in this thread and in all that it starts. It also sets
    /// `no_new_privs`.
    pub(crate) fn apply(&self) -> io::Result<()> {
        nix::sys::prctl::set_no_new_privs()?;
        let program = self.compile().map_err(io::Error::other)?;
        seccompiler::apply_filter(&program).map_err(io::Error::other)
    }

    fn compile(&self) -> Result<BpfProgram, BackendError> {
        let rules = (self.0.iter())
            .map(|(&call, forms)| Ok((call, rules(forms)?)))
            .collect::<Result<_, BackendError>>()?;
        // With ENOSYS, and no other error, a C library falls back to an older call that is on the list.
        let refuse = SeccompAction::Errno(libc::ENOSYS.unsigned_abs());
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(rules, refuse, SeccompAction::Allow, architecture)?.try_into()
    }
}

fn rules(forms: &[Vec<Argument>]) -> Result<Vec<SeccompRule>, BackendError> {
    if forms.iter().any(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let rule = |form: &Vec<Argument>| {
        let conditions: Result<_, _> = form.iter().map(Argument::condition).collect();
        SeccompRule::new(conditions?)
    };
    forms.iter().map(rule).collect()
}
