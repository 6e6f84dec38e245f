//! A view's state, with the way to replace it.

use std::rc::Rc;

use yew::Callback;

/// Makes callbacks that change a copy of `value`, and hand the copy to `on_change`.
#[derive(Clone, PartialEq)]
pub struct Editor<T: Clone> {
    pub value: Rc<T>,
    pub on_change: Callback<T>,
}

impl<T: Clone + 'static> Editor<T> {
    pub fn edit<Input: 'static>(
        &self,
        change: impl Fn(&mut T, Input) + 'static,
    ) -> Callback<Input> {
        self.edit_with(Box::new(change))
    }

    // Not generic over the closure, which keeps the wasm small.
    fn edit_with<Input: 'static>(&self, change: Change<T, Input>) -> Callback<Input> {
        let value = self.value.clone();
        self.on_change.reform(move |input| {
            let mut changed = T::clone(&value);
            change(&mut changed, input);
            changed
        })
    }
}

type Change<T, Input> = Box<dyn Fn(&mut T, Input)>;
