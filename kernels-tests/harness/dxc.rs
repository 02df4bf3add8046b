//! Calling DXC directly, since wgpu will not pair it with Wine's Direct3D 12.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::{null, null_mut};

/// A COM object, which starts with a pointer to its methods.
type Object = *mut *const *const c_void;

#[repr(C)]
struct Guid(u32, u16, u16, [u8; 8]);
#[repr(C)]
struct Text(*const u8, usize, u32);

const COMPILER: Guid = Guid(0x73e2_2d93, 0xe6ce, 0x47f3, 0xb5bf_f066_4f39_c1b0_u64.to_be_bytes());
const COMPILER_3: Guid = Guid(0x228b_4687, 0x5a6a, 0x4730, 0x900c_9702_b220_3f54_u64.to_be_bytes());
const RESULT: Guid = Guid(0xcedb_484a, 0xd4e9, 0x445a, 0xb991_ca21_ca15_7dc2_u64.to_be_bytes());
const UTF_8: u32 = 65001;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn LoadLibraryA(name: *const c_char) -> *mut c_void;
    fn GetProcAddress(library: *mut c_void, name: *const c_char) -> *const c_void;
}

type Create = extern "system" fn(&Guid, &Guid, &mut Object) -> i32;
type Compile =
    extern "system" fn(Object, &Text, *const *const u16, u32, *const (), &Guid, &mut Object) -> i32;
type Get<T> = extern "system" fn(Object, &mut T) -> i32;
type Bytes = extern "system" fn(Object) -> *const c_char;

/// Compiles a compute shader with the options that wgpu gives, or returns DXC's complaint.
pub fn compile(hlsl: &str, entry: &str) -> Result<(), String> {
    let wide = |word: &str| word.encode_utf16().chain([0]).collect::<Vec<_>>();
    let words = ["-E", entry, "-T", "cs_6_0", "-HV", "2018", "-no-warnings", "-Ges"].map(wide);
    let arguments = words.each_ref().map(|word| word.as_ptr());
    let text = Text(hlsl.as_ptr(), hlsl.len(), UTF_8);
    // SAFETY: the types and the methods' numbers are those of dxcapi.h, and each object is used only
    // once the call that made it has succeeded. They are left to the end of the process.
    unsafe {
        let method = |object: Object, number| *(*object).add(number);
        let library = LoadLibraryA(c"dxcompiler.dll".as_ptr());
        let create = GetProcAddress(library, c"DxcCreateInstance".as_ptr());
        assert!(!create.is_null(), "dxcompiler.dll is missing");
        let [mut compiler, mut result, mut errors]: [Object; 3] = [null_mut(); 3];
        assert_eq!(
            transmute::<*const c_void, Create>(create)(&COMPILER, &COMPILER_3, &mut compiler),
            0
        );
        let compile = transmute::<*const c_void, Compile>(method(compiler, 3));
        let count = arguments.len() as u32;
        assert_eq!(
            compile(compiler, &text, arguments.as_ptr(), count, null(), &RESULT, &mut result),
            0
        );
        let mut status = -1;
        transmute::<*const c_void, Get<i32>>(method(result, 3))(result, &mut status);
        if status == 0 {
            return Ok(());
        }
        assert_eq!(
            transmute::<*const c_void, Get<Object>>(method(result, 5))(result, &mut errors),
            0
        );
        let message = transmute::<*const c_void, Bytes>(method(errors, 3))(errors);
        Err(CStr::from_ptr(message).to_string_lossy().into())
    }
}
