//! `simulate`, with touch scripts and obstacles.

use image::AnimationDecoder;

use crate::fixture::Fixture;

const SCRIPT: &str = "frame,x,y,frames,red,blue\n0,0.25,0.75,3,10,0\n0,0.75,0.25,3,0,10\n";

fn last_frame(fixture: &Fixture, flags: &str) -> image::RgbImage {
    fixture.succeed(&format!(
        "simulate touch --grid 40x40 --frames 3 --scale 1 --out run --force {flags}"
    ));
    image::open(fixture.path("run/frame-0002.png")).unwrap().into_rgb8()
}

#[test]
fn touches_at_once_add_their_colours_where_the_script_says() {
    let fixture = Fixture::new();
    fixture.write("touches.csv", SCRIPT);
    let clean = last_frame(&fixture, "--touches touches.csv");
    assert!(
        matches!(clean.get_pixel(10, 10).0, [200..=255, 0, 0])
            && matches!(clean.get_pixel(30, 30).0, [0, 0, 200..=255])
    );
    assert_eq!(clean.get_pixel(10, 30).0, [0; 3]);
    for saved in [
        format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n")),
        format!("sep=;\n{};;;;;\n", SCRIPT.replace(',', ";").replace('.', ",")),
        format!("# eddylab touches 1\nMy touches\n\n{}", SCRIPT.to_uppercase().replace(',', "\t")),
        SCRIPT.replace("0.25", "\"0.25\"").replace("frames", " Frames "),
    ] {
        fixture.write("touches.csv", &saved);
        assert!(last_frame(&fixture, "--touches touches.csv") == clean, "{saved}");
    }
}

#[test]
fn a_touch_adds_the_same_smoke_at_any_time_step() {
    let fixture = Fixture::new();
    fixture.write(
        "still.toml",
        "version = 1\nbuoyancy = 0\ntouches = 'touches.csv'\nbase = 'empty'\n",
    );
    fixture.write(
        "touches.csv",
        "frame,x,y,frames,radius,red\n1,0.3,0.5,1,0.15,3\n3,0.7,0.5,2,0.15,3\n",
    );
    let smoke = [30, 7, 11, 20, 45, 100].map(|rate| {
        let frames = rate / 4 + 2;
        fixture.succeed(&format!("simulate still.toml --grid 16 --scale 1 --dt 1/{rate} --frames {frames} --formats vtk --out {rate}"));
        fixture.field(&format!("{rate}/fields-{:04}.vtk", frames - 1), "red", 256).iter().sum::<f32>()
    });
    assert!(
        smoke[0] > 1.0 && smoke.iter().all(|own| (own / smoke[0] - 1.0).abs() < 1e-5),
        "{smoke:?}"
    );
}

#[test]
fn a_bad_script_is_refused_with_its_line() {
    let fixture = Fixture::new();
    for (script, cause) in [
        (SCRIPT.replace("0,0.75,0.25", "0,75,0.25"), "line 3: `x` is `75`"),
        (SCRIPT.replace("frame,", "time,"), "`frame`"),
        (SCRIPT.replace(",0,10", ",0,10,4"), "line 3: there are 7 values"),
        (format!("# eddylab touches 2\n{SCRIPT}"), "version"),
    ] {
        fixture.write("touches.csv", script);
        fixture.fail("simulate --touches touches.csv", 2, &["touches.csv", cause]);
    }
    fixture.write("touches.csv", SCRIPT.replace("blue", "bleu"));
    let ran = fixture.succeed("simulate --touches touches.csv --grid 8 --frames 1");
    assert!(ran.stderr.contains("did you mean `blue`"));
}

#[test]
fn obstacles_come_from_masks_and_shapes_and_may_move() {
    let fixture = Fixture::new();
    image::GrayImage::from_fn(4, 4, |x, y| [if (x, y) == (0, 3) { 0 } else { 255 }].into())
        .save(fixture.path("mask.png"))
        .unwrap();
    let frame = last_frame(
        &fixture,
        "--mask mask.png --obstacle ball:y=0.3,radius=0.08,swing-x=0.3,period=0.267",
    );
    let is_solid = |x, y| frame.get_pixel(x, y).0 == [115, 120, 128];
    assert!(is_solid(2, 37) && !is_solid(2, 2) && is_solid(32, 28) && !is_solid(20, 28));
}

#[test]
fn it_writes_every_frame_and_an_animation_and_keeps_other_files() {
    let fixture = Fixture::new();
    fixture.succeed("simulate paddle --grid 12x10x3 --frames 4 --scale 2 --export --out run");
    let gif = image::codecs::gif::GifDecoder::new(std::io::Cursor::new(
        fixture.read("run/animation.gif"),
    ));
    let frames = gif.unwrap().into_frames().collect_frames().unwrap();
    assert_eq!((frames.len(), frames[0].buffer().dimensions()), (4, (26, 26)));
    fixture.succeed("solve --matrix run/matrix.mtx --rhs run/rhs.npy");
    fixture.write("run/notes.txt", "mine");
    fixture.fail("simulate --grid 8 --frames 2 --out run", 2, &["--force"]);
    fixture.fail("simulate --grid 8 --solver none --out run --force", 2, &["unknown method"]);
    assert!(fixture.path("run/frame-0003.png").exists());
    fixture.succeed("simulate --grid 8 --frames 2 --out run --force");
    assert!(
        !fixture.path("run/frame-0003.png").exists() && fixture.text("run/notes.txt") == "mine"
    );
}

#[test]
fn absurd_requests_and_blow_ups_are_reported() {
    let fixture = Fixture::new();
    fixture.fail("simulate smok", 2, &["did you mean `smoke`"]);
    fixture.fail("simulate --grid 100000x100000", 2, &["too large"]);
    fixture.fail("simulate --grid 0x4", 2, &["at least one cell"]);
    fixture.fail("simulate obstacles --solver spectral", 2, &["does not apply"]);
    assert!(!fixture.path("runs").exists());
    fixture.fail(
        "simulate --grid 32 --scale 1 --solver gauss-seidel+extrapolated --max-iters 5",
        1,
        &["unstable"],
    );
}
