//! Warnings about the way that a script was saved.

use crate::fact::{Fact, Flaw, claims};
use crate::stack::obstacle::Obstacle;

pub(super) fn find(facts: &[&Fact]) -> Vec<Obstacle> {
    let obstacle = |(flaw, fact): (&Flaw, &Fact)| {
        let obstacle = match flaw {
            Flaw::WindowsLineEnds => Obstacle::new("script-has-windows-line-ends"),
            Flaw::ByteOrderMark => Obstacle::new("script-has-byte-order-mark"),
            Flaw::Utf16 => Obstacle::new("script-in-utf-16"),
            Flaw::NulBytes => Obstacle::new("script-has-nul-bytes"),
            Flaw::Typographic => Obstacle::new("script-has-typographic-characters"),
        };
        obstacle.citing([&fact.origin])
    };
    claims!(facts, Flaw).map(obstacle).collect()
}
