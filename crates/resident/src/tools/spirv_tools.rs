//! What `spirv-val` and `spirv-opt` share of `libspirv.h`.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};

use crate::library::{Handle, Libraries, c_api};

/// `spv_binary_t`
#[repr(C)]
pub(super) struct Binary {
    pub(super) code: *const u32,
    pub(super) word_count: usize,
}

c_api!(Api {
    fn spvParseTargetEnv(*const c_char, *mut c_int) -> bool;
    fn spvValidatorOptionsCreate() -> Handle;
    fn spvValidatorOptionsDestroy(Handle);
});

type Setter = unsafe extern "C" fn(Handle, bool);

/// The flags that relax the validator in both programs, and the functions that they call.
const RELAXATIONS: [(&str, &str); 6] = [
    ("--before-hlsl-legalization", "spvValidatorOptionsSetBeforeHlslLegalization"),
    ("--relax-block-layout", "spvValidatorOptionsSetRelaxBlockLayout"),
    ("--relax-logical-pointer", "spvValidatorOptionsSetRelaxLogicalPointer"),
    ("--relax-struct-store", "spvValidatorOptionsSetRelaxStoreStruct"),
    ("--scalar-block-layout", "spvValidatorOptionsSetScalarBlockLayout"),
    ("--skip-block-layout", "spvValidatorOptionsSetSkipBlockLayout"),
];

pub(super) struct Common {
    api: Api,
    relaxations: Vec<(&'static str, Setter)>,
}

/// `spv_validator_options`
pub(super) struct ValidatorOptions<'a> {
    common: &'a Common,
    pub(super) handle: Handle,
}

impl Common {
    pub(super) fn new(libraries: &Libraries) -> Result<Common, String> {
        // SAFETY: each of them takes the options and a `bool`.
        let load = |(flag, name)| unsafe { libraries.function(name) }.map(|setter| (flag, setter));
        Ok(Common {
            api: Api::load(libraries)?,
            relaxations: RELAXATIONS.into_iter().map(load).collect::<Result<_, _>>()?,
        })
    }

    /// The `spv_target_env` of that name. The programs' defaults are not in the library.
    pub(super) fn env(&self, name: Option<&str>) -> Result<c_int, String> {
        let name = CString::new(name.ok_or("no environment is given")?).map_err(|error| error.to_string())?;
        let mut env = 0;
        // SAFETY: both pointers are to live values of the right types.
        let is_known = unsafe { (self.api.spvParseTargetEnv)(name.as_ptr(), &mut env) };
        if is_known { Ok(env) } else { Err(format!("there is no environment {name:?}")) }
    }

    pub(super) fn validator_options(&self) -> ValidatorOptions<'_> {
        // SAFETY: it takes nothing.
        ValidatorOptions { common: self, handle: unsafe { (self.api.spvValidatorOptionsCreate)() } }
    }
}

impl ValidatorOptions<'_> {
    /// Whether `flag` is one of the validator's.
    pub(super) fn take(&mut self, flag: &str) -> bool {
        let setter = self.common.relaxations.iter().find(|(known, _)| *known == flag);
        // SAFETY: the options live until they are dropped.
        setter.map(|(_, set)| unsafe { set(self.handle, true) }).is_some()
    }
}

impl Drop for ValidatorOptions<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing uses them after this.
        unsafe { (self.common.api.spvValidatorOptionsDestroy)(self.handle) }
    }
}

/// Whatever else a file holds is for the program, which also reads hexadecimal text.
pub(super) fn read_module(path: Option<&str>) -> Result<Vec<u32>, String> {
    let bytes = super::read(path.ok_or("no input is given")?)?;
    let (words, rest) = bytes.as_chunks();
    let words: Vec<u32> = words.iter().copied().map(u32::from_ne_bytes).collect();
    if rest.is_empty() && words.first() == Some(&0x0723_0203) { Ok(words) } else { Err("it is not SPIR-V".into()) }
}
