//! Walls, from the files and flags that describe them.

use crate::fixture::Fixture;

const CELLS: usize = 24;

#[test]
fn a_line_of_one_pixel_in_a_mask_keeps_the_smoke_on_its_side() {
    let fixture = Fixture::new();
    fixture.write(
        "t.csv",
        "frame,x,y,frames,to_x,to_y,radius,red,stir\n0,0.1,0.5,8,0.25,0.5,0.4,50,yes\n",
    );
    // Each line is x = start + slope y, in pixels from the top left.
    for (start, slope) in [(200.0, 0.0), (207.0, 0.0), (150.0, 0.37), (390.0, -0.6)] {
        let is_dark = |x: u32, y: u32| x == (start + slope * f64::from(y)) as u32;
        image::GrayImage::from_fn(400, 400, |x, y| [if is_dark(x, y) { 0 } else { 255 }].into())
            .save(fixture.path("mask.png"))
            .unwrap();
        fixture.succeed(&format!(
            "simulate touch --mask mask.png --touches t.csv --grid {CELLS} --frames 12 --every 11 --scale 1 --formats vtk --out run --force"
        ));
        let [red, kind] =
            ["red", "kind"].map(|name| fixture.field("run/fields-0001.vtk", name, CELLS * CELLS));
        assert!(red.iter().sum::<f32>() > 1.0 && kind.iter().sum::<f32>() <= 2.0 * CELLS as f32);
        for (red, kind) in red.chunks(CELLS).zip(kind.chunks(CELLS)) {
            let wall = kind.iter().position(|&kind| kind == 1.0).unwrap();
            assert!(red[wall..].iter().all(|&red| red == 0.0), "{start}, {slope}: {red:?}");
        }
    }
}

#[test]
fn a_mask_that_leaves_no_fluid_is_refused() {
    let fixture = Fixture::new();
    image::GrayImage::from_fn(8, 8, |x, _| [u8::from(x < 4)].into())
        .save(fixture.path("mask.png"))
        .unwrap();
    fixture.fail("simulate --mask mask.png --grid 8", 2, &["mask", "fluid"]);
}

#[test]
fn an_obstacle_across_a_periodic_side_comes_back_at_the_other() {
    let fixture = Fixture::new();
    let [middle, edge] = [0.5, 0.0].map(|x| {
        fixture.write("s.toml", format!("version = 1\nbase = 'empty'\nsides = 'x=periodic'\nobstacles = ['ball:x={x},radius=0.2']\n"));
        fixture.succeed(&format!("simulate s.toml --grid {CELLS} --frames 1 --scale 1 --formats vtk --out {x}"));
        fixture.field(&format!("{x}/fields-0000.vtk"), "kind", CELLS * CELLS)
    });
    let turned =
        middle.chunks(CELLS).flat_map(|row| row.iter().cycle().skip(CELLS / 2).take(CELLS));
    assert!(middle.contains(&1.0) && turned.eq(&edge));
}
