//! Sourced files, parsed once for all the ways through a script.

use std::cell::RefCell;
use std::rc::Rc;

use super::syntax::Statement;
use crate::input::Document;
use crate::scan::Refusal;

type Statements<'a> = Rc<Vec<Statement<'a>>>;

#[derive(Default)]
pub(super) struct Parsed<'a>(RefCell<Vec<(&'a Document, Statements<'a>)>>);

impl<'a> Parsed<'a> {
    pub(super) fn of(&self, document: &'a Document) -> Result<Statements<'a>, Refusal> {
        let mut known = self.0.borrow_mut();
        if let Some((_, statements)) = known.iter().find(|(other, _)| std::ptr::eq(*other, document)) {
            return Ok(Rc::clone(statements));
        }
        let statements = Rc::new(super::parse(document.whole())?);
        known.push((document, Rc::clone(&statements)));
        Ok(statements)
    }
}
