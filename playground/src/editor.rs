//! A view's state, with the way to change it.

use std::rc::Rc;

use yew::Callback;

/// A change to a view's state. It is made to the latest state, which may not have been drawn yet.
pub struct Edit<T> {
    change: Box<dyn FnOnce(&mut T)>,
    /// If the page is to offer to undo it, words for it that can follow "Undo".
    pub undo_as: Option<&'static str>,
}

impl<T: Clone> Edit<T> {
    pub fn apply(self, state: &mut Rc<T>) {
        (self.change)(Rc::make_mut(state));
    }
}

#[derive(Clone, PartialEq)]
pub struct Editor<T: Clone> {
    pub value: Rc<T>,
    pub on_edit: Callback<Edit<T>>,
}

impl<T: Clone + 'static> Editor<T> {
    pub fn edit<Input: 'static>(
        &self,
        change: impl Fn(&mut T, Input) + 'static,
    ) -> Callback<Input> {
        self.callback(Rc::new(change), None)
    }

    pub fn undoable<Input: 'static>(
        &self,
        undo_as: &'static str,
        change: impl Fn(&mut T, Input) + 'static,
    ) -> Callback<Input> {
        self.callback(Rc::new(change), Some(undo_as))
    }

    // Not generic over the closure, which keeps the wasm small.
    fn callback<Input: 'static>(
        &self,
        change: Change<T, Input>,
        undo_as: Option<&'static str>,
    ) -> Callback<Input> {
        self.on_edit.reform(move |input| {
            let change = change.clone();
            Edit { change: Box::new(move |state| change(state, input)), undo_as }
        })
    }
}

type Change<T, Input> = Rc<dyn Fn(&mut T, Input)>;
