//! Tells whether a job's output, which may be of any type, is an `Err`.

use std::any::{Any, type_name};
use std::hash::{BuildHasher, RandomState};
use std::mem::discriminant;

use crate::runner::dispose::describe;
use crate::runner::{BoxError, Disposed};

/// The error's text if its type is a common one, and else the name of that type.
pub fn error_in<T: Any>(output: &T) -> Option<String> {
    let result = type_name::<Result<(), ()>>().split_inclusive('<').next()?;
    let parameters = type_name::<T>().strip_prefix(result)?;
    // No bound can ask for "a `Result` or anything else", but every `Result` numbers its variants alike.
    let hasher = RandomState::new();
    if hasher.hash_one(discriminant(output)) != hasher.hash_one(discriminant(&Err::<(), ()>(()))) {
        return None;
    }
    let text = text_of::<BoxError>(output, |error| describe(&**error))
        .or_else(|| text_of::<std::io::Error>(output, |error| describe(error)))
        .or_else(|| text_of::<Disposed>(output, |error| describe(error)))
        .or_else(|| text_of::<String>(output, |error| crate::journal::mask_own(error)))
        .or_else(|| text_of::<&str>(output, |error| crate::journal::mask_own(error)));
    Some(text.unwrap_or_else(|| format!("it returned the Err of a Result<{parameters}")))
}

fn text_of<E: Any>(output: &dyn Any, text: impl FnOnce(&E) -> String) -> Option<String> {
    output.downcast_ref::<Result<(), E>>()?.as_ref().err().map(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_err_of_a_result_is_an_error_whatever_its_layout() {
        assert_eq!(error_in(&Err::<(), _>("gone")).unwrap(), "gone");
        assert_eq!(
            error_in(&Err::<Box<u8>, ()>(())).unwrap(),
            "it returned the Err of a Result<alloc::boxed::Box<u8>, ()>"
        );
        assert!(error_in(&Err::<std::convert::Infallible, _>(7)).is_some());
        assert_eq!(error_in(&Ok::<_, String>(())), None);
        assert_eq!(error_in(&Ok::<_, ()>(Err::<(), ()>(()))), None);
        assert_eq!(error_in(&Some(1)), None);
        assert_eq!(error_in(&1), None);
    }
}
