#![no_main]

spirv_morph_fuzz::target!(CAPTURE);
