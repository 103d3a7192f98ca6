//! From a mask picture to solid cells.

use eddylab_solvers::grid::Shape;

use super::Picture;

impl Picture {
    /// Which cells are solid, where the picture is stretched over a grid and repeated along z.
    pub(super) fn solid_cells(&self, shape: Shape) -> Vec<bool> {
        let width = self.size()[0];
        let is_dark = |[i, j]: [usize; 2]| {
            self.rgb()[3 * (j * width + i)..][..3].iter().map(|&own| u32::from(own)).sum::<u32>()
                <= 382
        };
        let dark = self.stretch(shape).into_iter().map(|colour| colour.iter().sum::<f64>() < 1.5);
        let plane = keep_lines(dark.collect(), shape, self.size(), &is_dark);
        plane.repeat(shape.size()[2])
    }
}

/// Which cells of a 2D grid are solid, for a mask of `[width, height]` pixels that is stretched
/// over it. `is_solid` takes a column, and a row from the top.
pub fn solid_cells(
    shape: Shape,
    size: [usize; 2],
    is_solid: &dyn Fn([usize; 2]) -> bool,
) -> Vec<bool> {
    let shade = |[i, j]: [usize; 2]| [f64::from(!is_solid([i, size[1] - 1 - j])); 3];
    Picture::paint(size, shade).solid_cells(shape)
}

/// Keeps lines too thin to cover half a cell: wherever a dark pixel lies between the middles of two
/// open cells, or of one and the side, the cell that holds it turns solid too. Fluid moves only
/// from the middle of a cell to that of the next, so what was sealed in the picture is sealed on
/// the grid.
fn keep_lines(
    mostly_dark: Vec<bool>,
    shape: Shape,
    pixels: [usize; 2],
    is_dark: &dyn Fn([usize; 2]) -> bool,
) -> Vec<bool> {
    let (cells, mut solid) = ([shape.size()[0], shape.size()[1]], mostly_dark.clone());
    // Here the cells count their rows from the top too.
    let index = |[i, j]: [usize; 2]| (cells[1] - 1 - j) * cells[0] + i;
    let middle = |n: usize, from: usize, to: usize| {
        ((2 * n as u64 + 1) * to as u64 / (2 * from as u64)) as usize
    };
    for (along, across) in [(0, 1), (1, 0)] {
        let at = |n: usize, line: usize| if along == 0 { [n, line] } else { [line, n] };
        let (count, length) = (cells[along], pixels[along]);
        for (line, face) in
            (0..cells[across]).flat_map(|line| (0..=count).map(move |face| (line, face)))
        {
            let [before, after] = [face.saturating_sub(1), face.min(count - 1)];
            if mostly_dark[index(at(before, line))] || mostly_dark[index(at(after, line))] {
                continue;
            }
            let first = if face == 0 { 0 } else { middle(before, count, length) };
            let last = if face == count { length - 1 } else { middle(after, count, length) };
            let row = middle(line, cells[across], pixels[across]);
            for pixel in (first..=last).filter(|&pixel| is_dark(at(pixel, row))) {
                solid[index(at(middle(pixel, length, count).clamp(before, after), line))] = true;
            }
        }
    }
    solid
}
