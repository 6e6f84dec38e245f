//! A view's state, with the way to change it.

use std::rc::Rc;

use yew::Callback;

/// A change to a view's state. It is made to the latest state, which may not have been drawn yet.
pub struct Edit<T> {
    change: Box<dyn FnOnce(&mut T)>,
    /// It removes or replaces something, so the page offers to undo it.
    pub is_destructive: bool,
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
        self.callback(Rc::new(change), false)
    }

    pub fn destroy(&self, change: impl Fn(&mut T, ()) + 'static) -> Callback<()> {
        self.callback(Rc::new(change), true)
    }

    // Not generic over the closure, which keeps the wasm small.
    fn callback<Input: 'static>(
        &self,
        change: Change<T, Input>,
        is_destructive: bool,
    ) -> Callback<Input> {
        self.on_edit.reform(move |input| {
            let change = change.clone();
            Edit { change: Box::new(move |state| change(state, input)), is_destructive }
        })
    }
}

type Change<T, Input> = Rc<dyn Fn(&mut T, Input)>;
