//! Hashes of private names, which someone who guesses the name cannot confirm.
//!
//! Their key is random, and stays in the user's home folder, so that a machine keeps its hash from
//! one run to the next. Without a home folder, it lasts until Linux restarts, or for one process.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use siphasher::sip::SipHasher;

const FILE: &str = ".local/state/eddylab/salt";

fn random() -> String {
    [0, 1].map(|n| format!("{:016x}", RandomState::new().hash_one(n))).concat()
}

fn stored() -> Option<String> {
    let path = std::env::home_dir()?.join(FILE);
    if !path.exists() {
        // Creating a hard link is atomic, so processes that start together get the same salt.
        let draft = path.with_extension(random());
        fs::create_dir_all(path.parent()?).and_then(|()| fs::write(&draft, random())).ok()?;
        let _ = fs::hard_link(&draft, &path);
        let _ = fs::remove_file(draft);
    }
    fs::read_to_string(path).ok().filter(|salt| !salt.is_empty())
}

/// Eight digits that stand for a host name, a serial number or a command line.
pub fn hash(name: &str) -> String {
    static SALT: LazyLock<String> = LazyLock::new(|| {
        let of_boot = || fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        stored().or_else(of_boot).unwrap_or_else(random)
    });
    format!("{:08x}", SipHasher::new().hash(format!("{}{name}", *SALT).as_bytes()) as u32)
}
