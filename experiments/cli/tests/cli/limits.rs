//! Large inputs under a limit on the process's memory: each is refused before it is allocated.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::fixture::{Fixture, rough};

/// A file of a start and many repeats, as gzip members.
fn write_gzip(fixture: &Fixture, name: &str, start: &[u8], piece: &[u8], repeats: usize) {
    let member = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    fixture.write(name, [member(start), member(piece).repeat(repeats)].concat());
}

#[test]
fn work_that_cannot_fit_is_refused_with_what_it_needs() {
    let fixture = Fixture::new();
    for side in [8000, 20_000] {
        fixture.write_raw("header", "|u1", false, &[side, side], &[]);
        write_gzip(
            &fixture,
            &format!("{side}.npy.gz"),
            &fixture.read("header"),
            &vec![0; 100 * side],
            side / 100,
        );
    }
    write_gzip(&fixture, "many.csv.gz", b"x,y,z,mass\n", &b"0,0,0,1\n".repeat(100_000), 3000);
    write_gzip(&fixture, "commas.csv.gz", b"x,y,z,mass\n", &vec![b','; 1_000_000], 48);
    fixture.write("one.csv", "x,y,z,mass\n0,0,0,1\n");
    fixture.write_array("b.npy", &[2, 2], &rough(4));
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    fixture.write("long.mtx", format!("{banner}268435456 1 1\n1 1 1\n"));
    fixture.write("large.mtx", format!("{banner}268435456 268435456 1\n1 1 1\n"));
    fixture.write("small.mtx", format!("{banner}4 4 1\n1 1 1\n"));
    let caps = Vec::from_iter((1..=50_000).map(|cap| cap.to_string())).join(",");
    fixture.write(
        "variants.toml",
        format!(
            "version = 1\n[axes]\nmethod = 'cg'\ncap = [{caps}]\n{}",
            "[[variant]]\n".repeat(20_000)
        ),
    );
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 15_000, 15_000);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0; 8]).unwrap();
    fixture.write("huge.png", bytes);

    let (needs, transfer) = ("GB of memory", "transfer --origin 0,0,0 --size 1,1,1 --particles");
    for (line, cause) in [
        ("solve --rhs 20000.npy.gz", "the limit is"),
        ("solve --rhs 8000.npy.gz", needs),
        ("solve --rhs b.npy --mask 8000.npy.gz", "its shape is"),
        ("solve --rhs b.npy --x0 long.mtx", "its shape is"),
        ("solve --rhs long.mtx --matrix small.mtx", "has 4 rows"),
        ("solve --rhs long.mtx --matrix large.mtx", needs),
        ("simulate smoke --grid 4096 --scale 1 --frames 1", needs),
        ("simulate smoke --grid 64 --scale 128 --frames 1", needs),
        ("simulate smoke --grid 100x100x100 --solver cholesky", needs),
        ("simulate wall --grid 400x400x400 --frames 1", needs),
        ("simulate --image huge.png", needs),
        ("simulate --grid 1x33554432", "a row counts as at least 16"),
        ("sweep --transfers pic --particles 2e7", needs),
        ("sweep --scene dam-break --grids 700", needs),
        ("sweep variants.toml --dry-run", "too large"),
        (&format!("{transfer} one.csv --nodes 500,500,500"), needs),
        (&format!("{transfer} many.csv.gz --nodes 4,4,4"), needs),
        (&format!("{transfer} commas.csv.gz --nodes 4,4,4"), "too long"),
    ] {
        let ran = fixture.run_within("ulimit -v 600000; exec \"$@\"", line);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{line}: {}", ran.stderr);
    }
}

#[test]
fn a_time_step_that_is_too_short_is_named_in_few_digits() {
    let fixture = Fixture::new();
    fixture.fail("simulate smoke --dt 1e-300", 2, &["1e-300"]);
    fixture.fail("simulate snowball --grid 16 --dt 1e-9", 2, &["the time step is 1e-9"]);
}
