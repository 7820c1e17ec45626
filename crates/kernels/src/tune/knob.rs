//! A choice that tuning may make. A [`Tuning`](compute_core::Tuning) holds only names, so a plan meets no value that is
//! not listed beside it.

use compute_core::Capabilities;

/// The names of a knob and of its candidates are stored in users' files. One may be dropped, but never given a new meaning.
pub(crate) struct Setting<T: 'static> {
    pub name: &'static str,
    pub candidates: &'static [(&'static str, T)],
}

/// A [`Setting`] whose candidates are named as they are written.
macro_rules! setting {
    ($name:expr; $($candidate:literal),*) => {
        $crate::tune::Setting { name: $name, candidates: &[$((stringify!($candidate), $candidate)),*] }
    };
}

pub(crate) use setting;

impl<T: Copy> Setting<T> {
    /// The candidate that the device is tuned to, if any.
    #[inline(never)]
    pub fn chosen(&self, capabilities: &Capabilities) -> Option<T> {
        let chosen = capabilities.tuning.get(self.name)?;
        self.candidates.iter().find(|(name, _)| *name == chosen).map(|&(_, value)| value)
    }

    #[inline(never)]
    pub fn knob(&self) -> Knob {
        Knob { name: self.name, candidates: self.candidates.iter().map(|&(name, _)| name).collect() }
    }
}

/// Something that can be tuned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Knob {
    /// Its name in a [`Tuning`](compute_core::Tuning).
    pub name: &'static str,
    /// The names of what it can be set to.
    pub candidates: Vec<&'static str>,
}
