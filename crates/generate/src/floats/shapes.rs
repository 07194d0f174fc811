//! Expressions on floats: each instruction alone, and the shapes that constant folders, algebraic rewrites and range
//! analyses look for.
//!
//! A shape is `(word operand ...)`, where the word stands for some [operations](super::operations). An operand is a
//! shape, a number or a letter. A capital is a constant, and a small letter may be anything of its kind:
//!
//! | Letter | Floats | Letter | Others |
//! |---|---|---|---|
//! | `a` `b` `c` | any | `s` `e` | scalar floats |
//! | `h` `j` | not zero | `f` | floats of a second width |
//! | `x` `y`, `n` | positive, negative | `p` `q` | Booleans |
//! | `z`, `r` | between -1 and 1, from 0 to 1 | `i`, `u` | integers, read with and without a sign |
//! | `o` | odd sixteenths | `k` | small integers |
//! | `w` | angles | `v` | a word |
//! | `d`, `t` | 0 or 1, powers of two | `g` | a word of two halves |
//!
//! A shape need not be defined for all values, since each use of it is worked out first.

use crate::Construct;

/// What a family computes on, beside floats with the lanes of its result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operands {
    Alike,
    /// Vectors, for a scalar result.
    Vectors,
    OfTwoWidths,
    AndIntegers,
}

use Operands::{Alike, AndIntegers, OfTwoWidths, Vectors};

pub(super) type Family = (Construct, u32, (Operands, &'static [&'static str]));

#[rustfmt::skip]
pub(super) const FLOATS: &[Family] = &[
    ("float arithmetic", 14, (Alike, &[
        "(ring a b)", "(ring a b)", "(ring a B)", "(ring A b)", "(/ a h)", "(/ a H)", "(modifier a)", "(ternary a b c)",
    ])),
    ("float remainders", 2, (Alike, &[
        "(mod o h)", "(mod o H)", "(mod o T)", "(mod o 1)", "(mod O h)", "(mod 0 h)", "(mod (modifier o) (modifier h))",
        "(mod (+ a 0.0625) H)", "(mod (mod o H) H)", "(- o (* h (whole (/ o h))))",
    ])),
    ("float identities", 4, (Alike, &[
        "(ring a 0)", "(ring 0 a)", "(ring a -0)", "(*/ a 1)", "(*/ 1 h)", "(*/ a -1)", "(/ 0 h)", "(*/ a 2)",
        "(*/ a T)", "(ring a a)", "(/ h h)", "(+- a (neg a))", "(+- (neg a) (+- a b))", "(+- (+- a b) b)",
        "(+- a (+- b a))", "(*/ (*/ a h) h)", "(/ (* h a) h)", "(/ 1 (/ 1 h))", "(* a (/ 1 h))", "(* h (/ a h))",
        "(/ (* h H) (* h J))", "(/ (neg h) h)", "(/ h (abs h))", "(+ (+ a a) a)", "(ring a D)",
    ])),
    ("chains of float constants", 6, (Alike, &[
        "(+- (+- a B) C)", "(+- (+- B a) C)", "(+- C (+- a B))", "(+- C (+- B a))", "(*/ (*/ a H) J)",
        "(*/ (*/ H h) J)", "(*/ J (*/ h H))", "(*/ J (*/ H h))", "(* (+- a B) C)", "(+- (* a B) C)",
        "(+- (+- a B) (+- b C))", "(* (* a B) (* b C))", "(+- (+- a B) b)", "(* (* a B) b)", "(*/ (*/ h H) (*/ j J))",
        "(ring (ring (ring a A) B) C)",
    ])),
    ("negated floats", 5, (Alike, &[
        "(modifier (modifier a))", "(modifier (binary a H))", "(modifier (binary A h))", "(binary (neg a) H)",
        "(binary A (neg h))", "(binary (modifier a) (modifier h))", "(modifier (ring a b))",
        "(* (modifier a) (modifier a))", "(abs (* a a))", "(modifier (ternary a b c))",
        "(modifier (extreme (neg a) (neg b)))", "(modifier (rounding (neg a)))", "(* (sign a) (modifier a))",
        "(* (sign a) (* a a))", "(* (sign a) (sign a))", "(modifier (? p a (neg a)))",
    ])),
    ("factors of floats", 4, (Alike, &[
        "(+- (* a b) (* a c))", "(+- (* b a) (* c a))", "(+- (* a B) (* a C))", "(+- (* a B) a)",
        "(+- (/ a h) (/ b h))", "(+- (* a b) c)", "(+- c (* a b))", "(+- (modifier (* a b)) c)", "(+- (* a b) (* a b))",
        "(* (+ a b) (- a b))", "(+ (+ (* a b) (* c h)) j)", "(fma a b (fma c h j))", "(fma a b (* a c))", "(fma a D b)",
        "(fma D a b)", "(fma a b 0)", "(fma a -1 b)", "(fma A B c)", "(fma a B C)", "(fma (neg a) (neg b) c)",
        "(fma a b (neg (* a b)))",
    ])),
    ("float blends", 4, (Alike, &[
        "(mix a b r)", "(mix a b D)", "(mix a b 0)", "(mix a b 1)", "(mix a a b)", "(mix 0 a b)", "(mix a 0 b)",
        "(mix 1 a b)", "(mix A B c)", "(mix a b R)", "(mix a (+ a b) c)", "(mix (* a b) (* a c) r)",
        "(mix a b (? p 1 0))", "(mix a b (clamp c 0 1))", "(mix a b (step c h))", "(+ (* a (- 1 c)) (* b c))",
        "(+ a (* c (- b a)))", "(+- (mix a b r) (mix a c r))", "(+- (mix a b r) (mix c h r))", "(mix a b (- 1 c))",
        "(fma c (- b a) a)", "(step a b)", "(step 0 a)", "(step a a)", "(- 1 (step a B))", "(* (step a b) c)",
        "(smooth n x a)", "(smooth 0 1 z)", "(smooth N X a)", "(smooth 0 x a)",
    ])),
    ("float extremes", 6, (Alike, &[
        "(extreme a b)", "(extreme a B)", "(extreme a a)", "(extreme a (modifier a))", "(extreme (neg a) (abs a))",
        "(extreme (extreme a b) b)", "(extreme (extreme a B) C)", "(extreme (extreme a b) (extreme a c))",
        "(extreme (extreme a B) (extreme b C))", "(extreme (extreme (extreme a B) C) B)", "(extreme (neg a) (neg b))",
        "(extreme (+- a b) (+- a c))", "(extreme (* a B) (* b B))", "(extreme (neg (extreme a B)) C)", "(clamp a n x)",
        "(clamp a N X)", "(clamp a b b)", "(clamp a (min b c) (max b c))", "(clamp (clamp a N X) -1 1)",
        "(clamp A N x)", "(clamp A n X)", "(+- (extreme a b) (extreme a b))", "(extreme (abs a) 0)",
        "(extreme (* a a) 0)",
    ])),
    ("saturation", 5, (Alike, &[
        "(clamp a 0 1)", "(min (max a 0) 1)", "(max (min a 1) 0)", "(max (min z 0) -1)", "(min (max z -1) 0)",
        "(clamp z -1 1)", "(clamp (clamp a 0 1) 0 1)", "(clamp (modifier z) 0 1)", "(modifier (clamp z 0 1))",
        "(extreme (clamp z 0 1) Z)", "(clamp (extreme z Z) 0 1)", "(extreme (clamp z 0 1) (clamp a 0 1))",
        "(clamp (ring z r) 0 1)", "(clamp (- 1 (clamp z 0 1)) 0 1)", "(clamp (ring (clamp z 0 1) (clamp a 0 1)) 0 1)",
        "(clamp (rounding a) 0 1)", "(rounding (clamp a 0 1))", "(clamp (fma z r Z) 0 1)", "(clamp (? p z Z) 0 1)",
        "(clamp (+- (? p 1 0) (? q 1 0)) 0 1)", "(max (min z R) 0)", "(min (max z R) 1)", "(clamp (neg (* z z)) 0 1)",
    ])),
    ("rounding of floats", 6, (Alike, &[
        "(rounding a)", "(rounding a)", "(rounding a)", "(rounding o)", "(rounding (rounding a))",
        "(+- a (rounding a))", "(+- (rounding a) a)", "(floor (+ a 0.5))", "(rounding (ring (whole a) (whole b)))",
        "(rounding (+- (whole a) B))", "(rounding (modifier a))", "(rounding (extreme (whole a) B))",
        "(* (sign a) (floor (abs a)))", "(+ (floor a) (fract a))", "(rounding (* a T))", "(rounding (? p (whole a) B))",
        "(? (< a 0) (ceil a) (floor a))",
    ])),
    ("floats from Booleans", 4, (Alike, &[
        "(? p 1 0)", "(? p 0 1)", "(? p -1 -0)", "(modifier (? p 1 0))", "(binary (? p 1 0) h)", "(- 1 (? p 1 0))",
        "(ring (? p 1 0) (? q 1 0))", "(extreme (? p 1 0) (? q 1 0))", "(extreme (? p 1 0) a)", "(rounding (? p 1 0))",
        "(* a (? (compare b c) 1 0))", "(- (? (> a 0) 1 0) (? (< a 0) 1 0))", "(fma (? p 1 0) a b)",
        "(+ (* (? p 1 0) a) (* (? (not p) 1 0) b))",
    ])),
    ("selections of floats", 4, (Alike, &[
        "(? p a b)", "(? (compare a b) a b)", "(? (compare a b) b a)", "(? (compare a 0) a (neg a))",
        "(? (compare a 0) (neg a) a)", "(? (compare a 0) 0 a)", "(? (compare a 1) 1 (max a 0))",
        "(? (compare a B) B a)", "(binary (? p A B) H)", "(ring (? p A B) (? p C H))", "(? p (ring a b) (ring a c))",
        "(? p (ring a b) a)", "(? (special a) b a)", "(? (equality a a) a b)", "(? (== a 0) a (sign a))",
        "(? p (? p a b) c)",
    ])),
    ("roots and powers", 5, (Alike, &[
        "(root x)", "(sqrt (abs a))", "(root (+ (* a a) X))", "(/ 1 (root x))", "(/ a (root x))",
        "(* (root x) (root x))", "(* x (rsqrt x))", "(sqrt (* h h))", "(root (root x))", "(root (/ 1 x))", "(pow x w)",
        "(pow x W)", "(pow X w)", "(pow x 1)", "(pow x 2)", "(pow x 3)", "(pow x 4)", "(pow x 0.5)", "(pow x -1)",
        "(pow x 0)", "(pow 2 w)", "(pow (pow x z) w)", "(pow (abs h) w)", "(* (pow x z) (pow x w))",
        "(extreme (root x) 0)",
    ])),
    ("exponentials and logarithms", 4, (Alike, &[
        "(exponential w)", "(exponential a)", "(logarithm x)", "(logarithm x)", "(exponential (logarithm x))",
        "(logarithm (exponential w))", "(exp2 (* (log2 x) W))", "(exp2 (* (log2 x) 0.5))", "(exp2 (* (log2 x) 2))",
        "(*/ (exponential w) (exponential z))", "(+- (logarithm x) (logarithm y))", "(logarithm (root x))",
        "(logarithm (*/ x y))", "(logarithm (/ 1 x))", "(logarithm (pow x w))", "(root (exponential w))",
        "(/ 1 (exponential w))", "(exp2 (+ (* (log2 x) Z) (* (log2 y) W)))", "(pow (exponential z) w)",
    ])),
    ("trigonometry", 6, (Alike, &[
        "(wave w)", "(wave w)", "(wave (modifier w))", "(wave (clamp a -3 3))", "(tan z)", "(arc z)", "(arc z)",
        "(atan a)", "(atan2 h a)", "(atan2 a x)", "(atan2 h 0)", "(angle a)", "(angle (angle w))", "(hyperbolic w)",
        "(hyperbolic w)", "(hyperbolic z)", "(asinh a)", "(acosh (+ x 1))", "(atanh z)", "(binary (sin z) (cos z))",
        "(wave (arc z))", "(clamp (wave w) 0 1)", "(abs (wave w))", "(wave (+ (* z Z) R))",
    ])),
    ("parts of floats", 3, (AndIntegers, &[
        "(split a)", "(split a)", "(split (modifier a))", "(ldexp a k)", "(ldexp a K)", "(ldexp A k)", "(ldexp 1 k)",
        "(ldexp (ldexp a K) k)", "(ldexp (significand a) (exponent a))", "(+ (fraction a) (integral a))",
    ])),
    ("floats from integers", 5, (AndIntegers, &[
        "(float i)", "(float i)", "(ufloat u)", "(ufloat u)", "(float (int a))", "(ufloat (uint x))",
        "(rounding (float i))", "(modifier (float i))", "(modifier (ufloat u))", "(ring (float i) (float I))",
        "(extreme (float i) B)", "(extreme (ufloat u) 0)", "(clamp (float i) 0 1)", "(/ (ufloat u) 255)",
        "(- a (float (int a)))", "(float (int (rounding a)))", "(float (exponent a))",
    ])),
    ("conversions between floats", 4, (OfTwoWidths, &[
        "(restore f)", "(restore f)", "(restore (resize a))", "(restore (ring (resize a) (resize b)))",
        "(restore (modifier f))", "(modifier (restore f))", "(ring (restore f) a)", "(restore (extreme (resize a) F))",
        "(restore (rounding (resize a)))", "(restore (? p f F))", "(restore (clamp f 0 1))", "(fma (restore f) a b)",
    ])),
    ("quantized floats", 1, (Alike, &[
        "(quantize a)", "(quantize a)", "(quantize (quantize a))", "(quantize (modifier a))", "(quantize (ring a b))",
    ])),
    ("geometry", 10, (Alike, &[
        "(scale a s)", "(scale a S)", "(scale A s)", "(scale (scale a S) E)", "(scale (neg a) s)", "(scale D s)",
        "(ring a (splat s))", "(/ a (splat (length h)))", "(ring a (turn a))", "(turn (modifier (turn a)))",
        "(normalize h)", "(normalize h)", "(normalize (normalize h))", "(cross a b)", "(cross a b)", "(cross a a)",
        "(cross a D)", "(cross (cross z w) a)", "(face a b c)", "(face a b B)", "(reflect a z)", "(reflect a D)",
        "(reflect a (normalize h))", "(refract z w s)", "(refract (normalize h) (normalize j) S)",
        "(scale a (dot z w))", "(length a)", "(distance a b)",
    ])),
    ("scalars from vectors of floats", 6, (Vectors, &[
        "(dot a b)", "(dot a b)", "(dot a a)", "(dot a B)", "(dot a D)", "(dot D a)", "(dot a 0)", "(dot a 1)",
        "(dot (modifier a) (modifier b))", "(dot (splat s) a)", "(dot (scale a s) b)", "(+- (dot a b) (dot a c))",
        "(+ (dot a b) s)", "(length a)", "(length (- a b))", "(distance a b)", "(distance a 0)", "(sqrt (dot h h))",
        "(last (mix a b D))", "(last (ring a B))", "(last (scale a s))", "(last (cross a b))", "(last (normalize h))",
        "(last (bytes v))", "(last (shorts v))", "(last (halves g))", "(clamp (dot z w) 0 1)", "(last (? p a b))",
    ])),
    ("unpacked floats", 4, (Alike, &[
        "(bytes v)", "(shorts v)", "(halves g)", "(bytes (pack z))", "(shorts (pack z))", "(halves (pack-halves h))",
        "(clamp (bytes v) 0 1)", "(modifier (halves g))", "(turn (halves g))", "(* (bytes v) 255)",
    ])),
];

#[rustfmt::skip]
pub(super) const BOOLEANS: &[Family] = &[
    ("comparisons of floats", 8, (Alike, &[
        "(compare a b)", "(compare a b)", "(compare a B)", "(compare A b)", "(compare a 0)", "(compare a a)",
        "(compare d D)", "(not (compare a b))", "(not (compare d D))", "(special a)", "(special (binary a h))",
    ])),
    ("terms in comparisons of floats", 5, (Alike, &[
        "(compare (ring a b) 0)", "(compare (ring a B) C)", "(compare (+- a b) a)", "(compare (+- a b) (+- a c))",
        "(compare (* a H) (* b H))", "(compare (modifier a) (modifier b))", "(compare (modifier a) B)",
        "(compare (modifier a) a)", "(compare (modifier (+- a b)) 0)", "(compare (/ o h) 0)", "(compare (+- d D) 0)",
        "(compare (extreme a b) a)", "(compare (extreme a B) C)", "(compare c (extreme a b))",
        "(compare (fma a b c) 0)", "(compare (clamp a N X) B)", "(compare (clamp a N X) X)",
        "(compare (clamp z 0 1) R)", "(compare (rounding a) a)", "(compare (rounding a) B)", "(compare (? p A B) A)",
        "(compare (? p a B) 0)", "(compare (? p 1 0) (? q 1 0))",
    ])),
    ("ranges of floats", 5, (Alike, &[
        "(compare (abs a) 0)", "(compare (neg (abs a)) 0)", "(compare 0 (* a a))", "(compare (clamp a 0 1) 0)",
        "(compare (clamp a 0 1) 1)", "(compare (rounding a) 0)", "(compare (fract a) 1)", "(compare (root x) 0)",
        "(compare (exponential w) 0)", "(compare (ring (abs a) (abs b)) 0)", "(compare (ring (abs a) (neg (abs b))) 0)",
        "(compare (ring (abs a) B) 0)", "(compare (extreme (abs a) B) 0)", "(compare (extreme (neg (abs a)) b) 0)",
        "(compare (rounding (abs z)) 0)", "(compare (rounding (neg (abs z))) 0)",
        "(compare (rounding (+ (abs z) R)) 0)", "(compare (ternary (abs a) (abs b) C) 0)",
        "(compare (fma a a (abs b)) 0)", "(compare (? p (abs a) B) 0)", "(compare (+- (? p 1 0) (? q 1 0)) 0)",
        "(compare (extreme (? p 1 0) a) 0)", "(compare (neg (? p 1 0)) 0)", "(compare (wave z) 0)",
        "(compare (logarithm x) o)", "(compare (pow x z) 0)", "(compare (root x) O)",
    ])),
    ("joined comparisons of floats", 4, (Alike, &[
        "(logic (compare a b) (compare a c))", "(logic (compare a c) (compare b c))",
        "(logic (compare a B) (compare a C))", "(logic (compare a b) (compare b a))",
        "(logic (compare a b) (compare a b))", "(logic (equality a 0) (equality b 0))",
        "(logic (less a b) (more a (neg b)))", "(logic (equality a a) (compare a b))",
        "(logic (special a) (compare a b))", "(not (logic (compare a b) p))", "(logic (equality a a) (equality b b))",
    ])),
    ("comparisons of converted integers", 2, (AndIntegers, &[
        "(compare (float i) 0)", "(compare (ufloat u) 0)", "(compare (float i) B)", "(compare (float i) (float I))",
        "(compare (ufloat u) a)", "(compare (float (int a)) a)", "(compare (ldexp a k) 0)",
    ])),
    ("comparisons of converted floats", 1, (OfTwoWidths, &[
        "(compare (restore f) A)", "(compare (resize a) (resize b))", "(compare (resize a) 0)",
        "(compare (restore f) a)",
    ])),
    ("comparisons of lengths", 1, (Vectors, &[
        "(compare (dot a b) 0)", "(compare (dot a a) 0)", "(compare (length h) s)", "(compare (distance a b) S)",
    ])),
];

#[rustfmt::skip]
pub(super) const INTEGERS: &[Family] = &[
    ("truncated floats", 8, (Alike, &[
        "(int a)", "(int a)", "(int a)", "(uint x)", "(uint x)", "(uint (abs a))", "(int (rounding a))",
        "(uint (whole x))", "(int (modifier a))", "(int (+ a 0.5))", "(int (* a T))", "(int (clamp a N X))",
        "(uint (max a 0))", "(uint (* (clamp z 0 1) 255))", "(int (? p 1 0))", "(uint (? p X Y))", "(int (float i))",
        "(uint (ufloat u))", "(int (ufloat u))", "(uint (abs (float i)))", "(int (ring (float i) (float I)))",
        "(int (extreme (float i) B))", "(exponent a)", "(exponent h)",
    ])),
    ("truncated floats of another width", 1, (OfTwoWidths, &[
        "(int (resize a))", "(uint (resize x))", "(int (resize (float i)))", "(uint (resize (ufloat u)))",
    ])),
    ("packed floats", 3, (Vectors, &[
        "(pack z)", "(pack z)", "(pack (* z 3))", "(pack a)", "(pack (clamp o 0 1))", "(pack-halves h)",
        "(pack-halves (modifier h))", "(pack-halves (halves g))", "(pack (bytes v))", "(pack (shorts v))",
    ])),
];
