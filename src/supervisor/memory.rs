//! The app's memory, read when somebody asks.

use std::path::PathBuf;

use procfs::process::Process;
use procfs::{FromRead, MemoryPressure};

use super::tree;

/// The first version of cgroups spells "no limit" as a number above this.
const NO_LIMIT: u64 = 1 << 62;

/// Memory use now.
#[derive(Debug)]
pub struct Memory {
    /// Resident bytes of every process below this one.
    pub resident: u64,
    /// The cgroup's limit in bytes.
    pub limit: Option<u64>,
    /// The share of the last 10 s in which some, and all, of the cgroup's tasks waited for memory.
    pub pressure: Option<(f64, f64)>,
}

impl Memory {
    /// Reads it.
    pub fn read() -> Self {
        let cgroups = cgroup_directories().unwrap_or_default();
        let files = |name: &'static str| cgroups.iter().map(move |directory| directory.join(name));
        let number = |path| std::fs::read_to_string(path).ok()?.trim().parse().ok();
        let pressure = files("memory.pressure").find_map(|path| MemoryPressure::from_file(path).ok());
        Self {
            resident: tree::descendants().iter().map(|stat| stat.rss * procfs::page_size()).sum(),
            limit: files("memory.max")
                .chain(files("memory.limit_in_bytes"))
                .find_map(number)
                .filter(|&limit| limit < NO_LIMIT),
            pressure: pressure
                .map(|MemoryPressure { some, full }| (f64::from(some.avg10) / 100.0, f64::from(full.avg10) / 100.0)),
        }
    }
}

/// Our cgroup in each mounted hierarchy that knows about memory.
fn cgroup_directories() -> procfs::ProcResult<Vec<PathBuf>> {
    let process = Process::myself()?;
    let groups = process.cgroups()?.0;
    let directory = |mount: procfs::process::MountInfo| {
        let group = groups.iter().find(|group| match mount.fs_type.as_str() {
            "cgroup2" => group.hierarchy == 0,
            "cgroup" => {
                mount.super_options.contains_key("memory") && group.controllers.iter().any(|name| name == "memory")
            }
            _ => false,
        })?;
        Some(mount.mount_point.join(group.pathname.strip_prefix(&mount.root)?.trim_start_matches('/')))
    };
    Ok(process.mountinfo()?.into_iter().filter_map(directory).collect())
}
