//! Opening C libraries.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::PathBuf;

use libloading::Library;

/// One of a library's own objects.
pub(crate) type Handle = *mut c_void;

/// They are never closed, so their functions can be called for as long as the process lives.
pub(crate) struct Libraries(&'static [Library]);

impl Libraries {
    pub(crate) fn open(paths: &[PathBuf]) -> Result<Libraries, String> {
        // SAFETY: these are the libraries that the user installed for this tool, and the process is there to run them.
        let open = |path| unsafe { Library::new(path) }.map_err(|error| format!("cannot open the library: {error}"));
        Ok(Libraries(paths.iter().map(open).collect::<Result<Vec<_>, _>>()?.leak()))
    }

    /// # Safety
    ///
    /// `F` must be the type of the function.
    pub(crate) unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller vouches for the type.
        let found = self.0.iter().rev().find_map(|library| unsafe { library.get::<F>(name.as_bytes()) }.ok());
        found.map(|symbol| *symbol).ok_or_else(|| format!("the library has no {name}"))
    }
}

/// Declares a struct of C functions, and its `load`. The declarations must be those of the library's header.
macro_rules! c_api {
    ($api:ident { $(fn $name:ident($($parameter:ty),* $(,)?) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        struct $api {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl $api {
            fn load(libraries: &$crate::library::Libraries) -> Result<$api, String> {
                // SAFETY: each field has the type that was declared for its function.
                Ok($api { $($name: unsafe { libraries.function(stringify!($name)) }?,)* })
            }
        }
    };
}
pub(crate) use c_api;

/// An array of C strings, as in `argv`.
pub(crate) struct CStrings {
    _owned: Vec<CString>,
    pub(crate) pointers: Vec<*const c_char>,
}

impl CStrings {
    pub(crate) fn new(words: &[impl AsRef<str>]) -> Result<CStrings, String> {
        let owned: Result<Vec<_>, _> = words.iter().map(|word| CString::new(word.as_ref())).collect();
        let owned = owned.map_err(|error| error.to_string())?;
        Ok(CStrings { pointers: owned.iter().map(|word| word.as_ptr()).collect(), _owned: owned })
    }
}

/// # Safety
///
/// `string` must be null or a C string.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: it is not null, and the caller vouches for the rest.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}
