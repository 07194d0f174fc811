//! How a value reaches the judge.

use crate::prelude::*;

impl Generator<'_> {
    /// Stores a value in words of its own. Where the code repeats, each turn is folded into them.
    pub fn output(&mut self, val: &Val) {
        self.scope(|g| {
            let mut val = g.storable(val);
            let place = g.output_place(val.num);
            if g.flow.repeats {
                let old = Val::opaque(g.load(place), val.num);
                val = if val.num.is_int() {
                    let factor = g.splat(val.num, 31);
                    let scaled = g.int(Op::IMul, &old, &factor);
                    g.int(Op::IAdd, &scaled, &val)
                } else {
                    g.emit(Op::FAdd, val.num, (&old, &val), old.lanes.clone())
                };
            }
            g.store(place, val.value);
        });
    }

    /// Marks that this path was taken.
    pub fn trace(&mut self) {
        let mark = 1 + self.below(250);
        let mark = self.splat(Num::UINT, mark.into());
        self.output(&mark);
    }

    /// With lanes of 32 or 64 bits, which need no capability for storage.
    fn storable(&mut self, val: &Val) -> Val {
        let wide = val.num.with_width(32);
        match val.num.class {
            Class::Bool => {
                let words = Num::UINT.with_lanes(val.num.lanes);
                let (yes, no) = (self.splat(words, 1), self.splat(words, 0));
                self.select(val, &yes, &no)
            }
            _ if val.num.width >= 32 => val.clone(),
            Class::Float => self.opaque(Op::FConvert, wide, val),
            _ => self.convert(val, wide),
        }
    }
}
