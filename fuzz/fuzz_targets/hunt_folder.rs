#![no_main]

spirv_morph_fuzz::target!(HUNT_FOLDER);
