//! Which pixels a triangle covers.
//!
//! It is not clipped. Its edge functions are those of its corners before the division by w, which hold for the part in
//! front of the eye wherever the corners lie. What clipping would cut away is then found pixel by pixel.
//!
//! A pixel is open if snapping, or the bounds of a position, may move it across an edge, or if its centre lies on one.
//! Strict mode snaps nothing, and follows the top-left rule.

use super::geometry::Ranged;
use super::shape::{Barycentrics, Cover, Point, Position, SNAP, ULP};
use crate::value::Chance;

pub struct Triangle {
    /// x and y in pixels, times w.
    corners: [Point; 3],
    w: [Ranged; 3],
    /// How far a driver may have each corner from there.
    errors: [f64; 3],
    /// How far it may move an edge beyond that, in pixels, by clipping it and snapping the new ends.
    shift: f64,
    /// The gradients of the edge functions.
    slopes: [Point; 3],
    /// The most that each edge function may be off, anywhere in `area`.
    most_slack: [f64; 3],
    is_in_front: bool,
    /// Which signs of the edge functions are not culled, and whether each faces the front.
    sides: [Option<(f64, bool)>; 2],
    /// The least and the greatest x and y that it may cover.
    pub area: [Point; 2],
    /// Its width and height, with room for the helpers around it.
    span: Point,
}

impl Triangle {
    /// `is_cut` says whether a plane other than the four sides of the view may clip it. `sides` is for a negative area.
    pub fn new(positions: [Position; 3], size: Point, is_cut: bool, sides: [Option<(f64, bool)>; 2]) -> Triangle {
        let (w, half) = (positions.map(|position| position.w), size[0].max(size[1]) / 2.0);
        let corners = positions.map(|position| position.scaled(size));
        let is_in_front = w.iter().all(|w| w.value > w.radius);
        let is_exact = positions.map(|position| position.is_on_grid(size));
        let slopes = [(1, 2), (2, 0), (0, 1)].map(|(j, k): (usize, usize)| {
            let (a, b) = (corners[j], corners[k]);
            [a[1] * w[k].value - b[1] * w[j].value, b[0] * w[j].value - a[0] * w[k].value]
        });
        let mut this = Triangle {
            corners,
            w,
            errors: [0.0; 3],
            shift: 0.0,
            slopes,
            most_slack: [0.0; 3],
            is_in_front,
            sides,
            area: [[0.0; 2], size],
            span: size.map(|side| 2.0 * side + 2.0),
        };
        let is_clipped = is_cut || !positions.iter().all(Position::is_between_sides);
        if is_clipped {
            // Clipping a triangle that fills the view leaves the corners of the view.
            let fills = |sign: f64| {
                let view = [[0.0, 0.0], [size[0], 0.0], [0.0, size[1]], size];
                view.iter().all(|&point| this.edges(point).iter().all(|edge| sign * edge >= 0.0))
            };
            let stays_exact = !is_cut && is_exact == [true; 3] && (fills(1.0) || fills(-1.0));
            this.shift = if stays_exact { 0.0 } else { SNAP };
        }
        let largest = positions.iter().map(Position::magnitude).fold(0.0, f64::max);
        for (index, position) in positions.iter().enumerate() {
            this.errors[index] = match (is_clipped, is_exact[index]) {
                (false, true) => 0.0,
                (false, false) => {
                    half * (position.radius() + 4.0 * ULP * position.magnitude()) + SNAP * w[index].size()
                }
                (true, _) => half * (position.radius() + 16.0 * ULP * largest),
            };
        }
        if is_in_front {
            let along = |axis: usize| (0..3).map(move |index| corners[index][axis] / w[index].value);
            let reach = (0..3).map(|index| this.errors[index] / (w[index].value - w[index].radius));
            let reach = reach.fold(0.0, f64::max) + this.shift;
            let low = [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min) - reach);
            let high = [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max) + reach);
            this.span = [0, 1].map(|axis| high[axis] - low[axis] + 2.0);
            this.area = [low.map(|low| low.max(0.0)), [0, 1].map(|axis| high[axis].min(size[axis]))];
        }
        let [[left, top], [right, bottom]] = this.area;
        for point in [[left, top], [right, top], [left, bottom], [right, bottom]] {
            let slack = this.slack(point);
            this.most_slack = [0, 1, 2].map(|edge| this.most_slack[edge].max(slack[edge]));
        }
        this
    }

    /// Whether a driver may split it into several.
    pub fn may_be_split(&self) -> bool {
        self.shift > 0.0
    }

    #[inline]
    fn seen_from(&self, [x, y]: Point) -> [Point; 3] {
        let ([a, b, c], [wa, wb, wc]) = (self.corners, [self.w[0].value, self.w[1].value, self.w[2].value]);
        [[a[0] - x * wa, a[1] - y * wa], [b[0] - x * wb, b[1] - y * wb], [c[0] - x * wc, c[1] - y * wc]]
    }

    /// For each corner, the function of the opposite edge. A triangle that shares the edge gets the very same number,
    /// or its negative.
    #[inline]
    fn edges(&self, point: Point) -> [f64; 3] {
        let [a, b, c] = self.seen_from(point);
        [b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]]
    }

    /// How far each edge function may be off.
    fn slack(&self, point: Point) -> [f64; 3] {
        if self.errors == [0.0; 3] && self.shift == 0.0 {
            return [0.0; 3];
        }
        let (lengths, errors) = (self.seen_from(point).map(length), self.errors);
        [(0, 1, 2), (1, 2, 0), (2, 0, 1)].map(|(i, j, k): (usize, usize, usize)| {
            let moved = lengths[j] * errors[k] + lengths[k] * errors[j] + 2.0 * errors[j] * errors[k];
            moved + self.shift * length(self.slopes[i])
        })
    }

    /// Twice its signed area, if w is 1, and how far that may be off.
    fn determinant(&self, edges: [f64; 3], slack: [f64; 3]) -> Ranged {
        let (mut value, mut radius) = (0.0, 0.0);
        for index in 0..3 {
            value += edges[index] * self.w[index].value;
            radius += slack[index] * self.w[index].size() + edges[index].abs() * self.w[index].radius;
        }
        Ranged { value, radius }
    }

    pub fn cover(&self, point: Point) -> Cover {
        let edges = self.edges(point);
        let is_clear = |edge: usize| edges[edge].abs() > self.most_slack[edge];
        let slack = if is_clear(0) && is_clear(1) && is_clear(2) { self.most_slack } else { self.slack(point) };
        let mut cover = Cover::NONE;
        for &(sign, is_front) in self.sides.iter().flatten() {
            let inward = [sign * edges[0], sign * edges[1], sign * edges[2]];
            if inward[0] < -slack[0] || inward[1] < -slack[1] || inward[2] < -slack[2] {
                continue;
            }
            let mut is_before = Chance::ALWAYS;
            if !self.is_in_front {
                let Ranged { value, radius } = self.determinant(edges, slack);
                is_before = Chance::new(sign * value > 0.0, value.abs() > radius);
            }
            let (mut chance, mut near) = (is_before, (0, 0));
            for edge in 0..3 {
                if inward[edge] <= slack[edge] {
                    // The top-left rule.
                    let [across, down] = self.slopes[edge].map(|slope| sign * slope);
                    let owns_ties = across > 0.0 || (across == 0.0 && down > 0.0);
                    chance = chance.and(Chance::new(inward[edge] > 0.0 || (inward[edge] == 0.0 && owns_ties), false));
                    near = (near.0 + 1, edge);
                }
            }
            let edge = (near.0 == 1 && is_before == Chance::ALWAYS).then_some((near.1, sign));
            cover = match (cover.chance, chance) {
                (_, Chance::NEVER) => cover,
                (Chance::NEVER, _) => Cover { chance, is_front, edge },
                (earlier, _) if earlier.strict => Cover { edge: None, ..cover },
                _ => Cover { chance, is_front, edge: None },
            };
        }
        cover
    }

    /// `is_shared` says whether values pass between the fragments of a quad.
    pub fn barycentrics(&self, point: Point, is_shared: bool) -> Barycentrics {
        let (weights, slack) = (self.edges(point), self.slack(point));
        let determinant = self.determinant(weights, slack);
        let moved: f64 = (0..3).map(|index| (weights[index].abs() + slack[index]) * self.errors[index]).sum();
        let least = (determinant.value.abs() - determinant.radius).max(0.0);
        // The pieces of a clipped triangle are thinner than it, and a helper lies further outside them.
        let shift = if is_shared { 4.0 * self.shift } else { self.shift };
        let reach = if moved == 0.0 { shift } else { moved / least + shift };
        Barycentrics { weights, slack, slopes: self.slopes, reach, span: self.span, distance: length(point) }
    }

    /// By how much interpolation may magnify a rounding error, anywhere in and around it, if w is the same at each
    /// corner.
    pub fn condition(&self) -> Option<f64> {
        let middle =
            [0, 1].map(|axis| self.corners.iter().map(|corner| corner[axis]).sum::<f64>() / (3.0 * self.w[0].value));
        let determinant = self.determinant(self.edges(middle), self.slack(middle));
        let spread: f64 = self.slopes.iter().map(|[x, y]| x.abs() * self.span[0] + y.abs() * self.span[1]).sum();
        let least = determinant.value.abs() - determinant.radius;
        (self.is_in_front && self.w == [self.w[0]; 3] && least > 0.0).then(|| 1.0 + spread * self.w[0].value / least)
    }
}

#[inline]
fn length([x, y]: Point) -> f64 {
    x.abs() + y.abs()
}
