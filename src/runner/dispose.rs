//! What a dispose is, and what it may return.

use std::error::Error;

use crate::journal::mask_own;

/// An error of any type. A dispose that uses `?` can end in `Ok::<_, BoxError>(())`.
pub type BoxError = Box<dyn Error + Send + Sync>;

/// Something that knows how to close itself. Register it with [`Step::own`](crate::Step::own).
///
/// ```
/// struct Spool(std::fs::File);
///
/// impl lastgasp::Dispose for Spool {
///     type Output = std::io::Result<()>;
///
///     async fn dispose(&self) -> Self::Output {
///         self.0.sync_all()
///     }
/// }
/// ```
pub trait Dispose: Send + Sync + 'static {
    /// `()` or a `Result`.
    type Output: DisposeResult;

    /// Closes the object. The runner calls it at most once for each registration.
    fn dispose(&self) -> impl Future<Output = Self::Output> + Send;
}

impl<T: Dispose> Dispose for std::sync::Arc<T> {
    type Output = T::Output;

    fn dispose(&self) -> impl Future<Output = Self::Output> + Send {
        T::dispose(self)
    }
}

/// What a dispose may return: `()`, or a `Result` whose error is an [`Error`], a string or an `anyhow::Error`.
pub trait DisposeResult {
    /// The error, if there is one.
    ///
    /// # Errors
    /// When the dispose failed.
    fn into_result(self) -> Result<(), BoxError>;
}

impl DisposeResult for () {
    fn into_result(self) -> Result<(), BoxError> {
        Ok(())
    }
}

impl<T, E: Into<BoxError>> DisposeResult for Result<T, E> {
    fn into_result(self) -> Result<(), BoxError> {
        self.map(drop).map_err(Into::into)
    }
}

/// An error's text, followed by those of its sources that it does not quote already, with credentials masked.
pub(super) fn describe(error: &(dyn Error + 'static)) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |&source| source.source()).map(ToString::to_string) {
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    mask_own(&text)
}

/// The message of a caught panic, with credentials masked.
pub(super) fn describe_panic(panic: &(dyn std::any::Any + Send)) -> String {
    let message = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    message.map_or_else(|| "panicked".to_owned(), |message| format!("panicked: {}", mask_own(message)))
}
