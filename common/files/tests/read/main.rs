//! Files in, as users save them.

mod real_files;
