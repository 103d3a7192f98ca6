//! The kinds of core in a machine, from the kernel's frequency policies.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use eddylab_lab::record::Core;

/// Arm's own designs, by the part number that `/proc/cpuinfo` gives for implementer 0x41.
const ARM_PARTS: [(&str, &str); 20] = [
    ("0xd03", "Cortex-A53"),
    ("0xd04", "Cortex-A35"),
    ("0xd05", "Cortex-A55"),
    ("0xd07", "Cortex-A57"),
    ("0xd08", "Cortex-A72"),
    ("0xd09", "Cortex-A73"),
    ("0xd0a", "Cortex-A75"),
    ("0xd0b", "Cortex-A76"),
    ("0xd0d", "Cortex-A77"),
    ("0xd41", "Cortex-A78"),
    ("0xd44", "Cortex-X1"),
    ("0xd46", "Cortex-A510"),
    ("0xd47", "Cortex-A710"),
    ("0xd48", "Cortex-X2"),
    ("0xd4d", "Cortex-A715"),
    ("0xd4e", "Cortex-X3"),
    ("0xd80", "Cortex-A520"),
    ("0xd81", "Cortex-A720"),
    ("0xd82", "Cortex-X4"),
    ("0xd85", "Cortex-X925"),
];

pub fn read_number(path: &Path) -> Option<i64> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// The model of each core that names one.
fn models(root: &Path) -> HashMap<usize, String> {
    let (mut models, mut cpu, mut maker) = (HashMap::new(), 0, "");
    let info = fs::read_to_string(root.join("proc/cpuinfo")).unwrap_or_default();
    for (key, value) in info.lines().filter_map(|line| line.split_once(':')) {
        match (key.trim(), value.trim()) {
            ("processor", number) => cpu = number.parse().unwrap_or(cpu),
            ("CPU implementer", code) => maker = code,
            ("CPU part", part) => {
                let known = ARM_PARTS.iter().find(|known| known.0 == part && maker == "0x41");
                models.insert(
                    cpu,
                    known.map_or_else(|| format!("part {part} by {maker}"), |own| own.1.to_owned()),
                );
            }
            _ => {}
        }
    }
    models
}

/// Reads `0 1 2 3` or `0-3,6`.
fn cpu_list(text: &str) -> Vec<usize> {
    let span = |piece: &str| {
        let (first, last) = piece.split_once('-').unwrap_or((piece, piece));
        Some(first.parse::<u16>().ok()?..=last.parse().ok()?)
    };
    text.split([' ', ',', '\n']).filter_map(span).flatten().map(usize::from).collect()
}

/// The core clusters that sysfs under `root` lists, slowest first. With no cpufreq policies, the
/// `allowed` cores form one cluster.
pub fn clusters(root: &Path, allowed: &[usize]) -> Vec<Core> {
    let (models, folder) = (models(root), root.join("sys/devices/system/cpu/cpufreq"));
    let core = |cpus: Vec<usize>, max_khz| {
        let mut core = Core::default();
        (core.model, core.cpus, core.max_khz) =
            (cpus.iter().find_map(|cpu| models.get(cpu).cloned()), cpus, max_khz);
        core
    };
    let policy = |entry: fs::DirEntry| {
        let cpus = cpu_list(&fs::read_to_string(entry.path().join("related_cpus")).ok()?);
        let khz = read_number(&entry.path().join("cpuinfo_max_freq")).map(|khz| khz as u64);
        (!cpus.is_empty()).then(|| core(cpus, khz))
    };
    let mut policies: Vec<Core> =
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(policy).collect();
    policies.sort_by_key(|policy| (policy.max_khz, policy.cpus[0]));
    // Cores of one design are binned to slightly different limits. On a desktop each has a policy
    // of its own, and the best of them differ by more.
    let spread = if policies.iter().all(|policy| policy.cpus.len() == 1) { 1.1 } else { 1.03 };
    let mut clusters: Vec<Core> = Vec::new();
    for policy in policies {
        let khz = |core: &Core| core.max_khz.unwrap_or(0) as f64;
        let is_alike =
            |other: &&mut Core| other.model == policy.model && khz(&policy) <= spread * khz(other);
        match clusters.iter_mut().find(is_alike) {
            Some(alike) => alike.cpus.extend(policy.cpus),
            None => clusters.push(policy),
        }
    }
    if clusters.is_empty() {
        clusters.push(core(allowed.to_vec(), None));
    }
    let count = clusters.len();
    for (rank, cluster) in clusters.iter_mut().enumerate() {
        cluster.cpus.sort_unstable();
        cluster.name = match (rank, count) {
            (_, 1) => "cpu".to_owned(),
            (0, _) => "little".to_owned(),
            _ if rank + 1 == count => "big".to_owned(),
            (_, 3) => "mid".to_owned(),
            _ => format!("mid-{rank}"),
        };
    }
    clusters
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clusters of a layout: each policy's cores, highest frequency and part number.
    fn read(policies: &[(&str, &str, &str)]) -> Vec<String> {
        let (root, mut info) = (tempfile::tempdir().unwrap(), String::new());
        for (cpus, khz, part) in policies {
            let folder = root
                .path()
                .join(format!("sys/devices/system/cpu/cpufreq/policy{}", cpu_list(cpus)[0]));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("related_cpus"), format!("{cpus}\n")).unwrap();
            fs::write(folder.join("cpuinfo_max_freq"), format!("{khz}\n")).unwrap();
            for cpu in cpu_list(cpus).into_iter().filter(|_| !part.is_empty()) {
                info +=
                    &format!("processor\t: {cpu}\nCPU implementer\t: 0x41\nCPU part\t: {part}\n\n");
            }
        }
        fs::create_dir(root.path().join("proc")).unwrap();
        fs::write(root.path().join("proc/cpuinfo"), info).unwrap();
        let show = |core: Core| {
            format!("{} {} {:?}", core.name, core.model.unwrap_or_default(), core.cpus)
        };
        clusters(root.path(), &[2, 3]).into_iter().map(show).collect()
    }

    #[test]
    fn the_layouts_of_phones_and_boards_give_their_clusters() {
        let tensor = [
            ("0 1 2 3", "1803000", "0xd05"),
            ("4 5", "2253000", "0xd0b"),
            ("6 7", "2802000", "0xd44"),
        ];
        assert_eq!(
            read(&tensor),
            ["little Cortex-A55 [0, 1, 2, 3]", "mid Cortex-A76 [4, 5]", "big Cortex-X1 [6, 7]"]
        );
        let snapdragon_8_gen_3 = [
            ("0 1", "2265600", "0xd80"),
            ("2 3 4", "3148800", "0xd81"),
            ("5 6", "2956800", "0xd81"),
            ("7", "3302400", "0xd82"),
        ];
        assert_eq!(
            read(&snapdragon_8_gen_3),
            [
                "little Cortex-A520 [0, 1]",
                "mid-1 Cortex-A720 [5, 6]",
                "mid-2 Cortex-A720 [2, 3, 4]",
                "big Cortex-X4 [7]"
            ]
        );
        let rk3588 =
            [("0-3", "1800000", "0xd05"), ("4-5", "2304000", "0xd0b"), ("6-7", "2256000", "0xd0b")];
        assert_eq!(
            read(&rk3588),
            ["little Cortex-A55 [0, 1, 2, 3]", "big Cortex-A76 [4, 5, 6, 7]"]
        );
        let helio_p35 = [("0 1 2 3", "2301000", "0xd03"), ("4 5 6 7", "1800000", "0xd03")];
        assert_eq!(
            read(&helio_p35),
            ["little Cortex-A53 [4, 5, 6, 7]", "big Cortex-A53 [0, 1, 2, 3]"]
        );
        assert_eq!(read(&[("0 1 2 3", "1500000", "0xd08")]), ["cpu Cortex-A72 [0, 1, 2, 3]"]);
    }

    #[test]
    fn desktops_and_machines_that_say_little_have_clusters_too() {
        let hybrid = [
            ("0", "4900000", ""),
            ("1", "5200000", ""),
            ("2", "3900000", ""),
            ("3", "3900000", ""),
        ];
        assert_eq!(read(&hybrid), ["little  [2, 3]", "big  [0, 1]"]);
        assert_eq!(read(&[("0 1", "<unknown>", "0xfff")]), ["cpu part 0xfff by 0x41 [0, 1]"]);
        assert_eq!(read(&[]), ["cpu  [2, 3]"]);
    }
}
