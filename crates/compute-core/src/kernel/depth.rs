//! Refuses source that is deep enough to overflow naga's stack. naga bounds brackets itself, but it also recurses
//! along chains of operators, of `else if` and of calls.

use crate::{Error, Result};

const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_FUNCTIONS: usize = 4000;

// Natively naga runs on a thread with a deep stack. wasm has the caller's: by default 1 MiB of linear memory, of which
// an optimised naga takes about 1 KiB for an operator and 4.5 KiB for a nested call, and the engine's own stack, which
// 250 nested blocks overflow in a Chrome worker.
const MAX_CHAIN: usize = if cfg!(target_family = "wasm") { 256 } else { 1000 };
const MAX_DEPTH: usize = if cfg!(target_family = "wasm") { 80 } else { 2 * MAX_CHAIN };

/// The chains that are under way inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    operators: usize,
    accesses: usize,
    /// The longest chain inside brackets in the present expression, and in any before it.
    inner: usize,
    longest: usize,
    arms: usize,
    /// The brackets and `else` arms around this level.
    around: usize,
}

impl Level {
    fn chain(&self) -> usize {
        self.operators + self.accesses + self.inner + self.arms
    }

    fn depth(&self) -> usize {
        self.around + self.arms
    }

    fn end_expression(&mut self) {
        *self = Self { longest: self.longest.max(self.chain()), operators: 0, accesses: 0, inner: 0, ..*self };
    }
}

pub(super) fn check(source: &str) -> Result<()> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error::Limit(format!(
            "the source has {} bytes, past the limit of {MAX_SOURCE_BYTES}",
            source.len()
        )));
    }
    let (mut outer, mut level, mut functions, mut previous) = (Vec::new(), Level::default(), 0, "");
    for (at, token) in tokens(source) {
        match token {
            "(" | "[" | "{" => {
                level.accesses += usize::from(token == "[");
                outer.push(level);
                level = Level { around: level.depth() + 1, ..Level::default() };
            }
            ")" | "]" | "}" => {
                let inner = level.longest.max(level.chain());
                level = outer.pop().unwrap_or_default();
                level.inner = level.inner.max(inner);
                if token == "}" {
                    level.end_expression();
                }
            }
            "," | ";" => level.end_expression(),
            "." => level.accesses += 1,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "!" | "~" if previous != token || !"&|".contains(token) => {
                level = Level {
                    operators: level.operators + 1,
                    inner: level.inner.max(level.accesses),
                    accesses: 0,
                    ..level
                };
            }
            "else" => level.arms += 1,
            "if" if previous != "else" => level.arms = 0,
            "fn" => functions += 1,
            _ => {}
        }
        previous = token;
        let excess = match () {
            () if level.chain() > MAX_CHAIN => {
                format!("a chain of more than {MAX_CHAIN} operators or `else` arms; split it")
            }
            () if level.depth() > MAX_DEPTH => format!("more than {MAX_DEPTH} levels of brackets and `else` arms"),
            () if functions > MAX_FUNCTIONS => format!("more than {MAX_FUNCTIONS} functions"),
            () => continue,
        };
        return Err(Error::Limit(format!("line {}: {excess}", source[..at].matches('\n').count() + 1)));
    }
    Ok(())
}

/// Words and single marks with their offsets, without blanks and comments.
fn tokens(source: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut at, mut comments) = (0, 0usize);
    std::iter::from_fn(move || {
        loop {
            let rest = &source[at..];
            let first = rest.chars().next()?;
            let in_comment = comments > 0 || rest.starts_with("//") || rest.starts_with("/*");
            let len = if rest.starts_with("/*") {
                comments += 1;
                2
            } else if comments > 0 && rest.starts_with("*/") {
                comments -= 1;
                2
            } else if comments == 0 && in_comment {
                rest.find(['\n', '\r']).unwrap_or(rest.len())
            } else {
                rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()).max(first.len_utf8())
            };
            at += len;
            if !in_comment && !first.is_whitespace() {
                return Some((at - len, &rest[..len]));
            }
        }
    })
}
