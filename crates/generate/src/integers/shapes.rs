//! The shapes that algebraic rewrites, range analyses and instruction selection look for.
//!
//! They are in the notation of [`super::template`]. Operands that commute are exchanged at random, and comparisons are
//! mirrored, so each shape is given in one order only.

use crate::Construct;

/// One that is given twice is drawn twice as often.
pub(super) const SINGLE: &str = "
    f op f; f op f; f op f; f op f; f op c; f op c; c op f; f ring f; f ring f; f bit f; f shift f; f shift s;
    unary(f); unary(f); count(f); conv(f); conv(f); clamp(f, f, f); clamp(f, c, d); select(p, f, f);
    f wide f; f wide f; f wide c; field(f, f, f); field(f, s, t); insert(f, f, f, f); insert(f, f, s, t);
    f cmp f; f cmp f; f cmp f; f cmp c; f cmp c; p logic q; p logic q; !p; select(o, p, q);";

pub(super) const CONDITIONS: &str = "x cmp y; x cmp y; x cmp c; x cmp c; x cmp 0; (x & POWER) eq 0;";

pub(super) const AMOUNTS: &str =
    "x & TOP; x & TOP; x %u W; x umin TOP; (x & [(W >>u 3) - 1]) << 3; x & 7; (x & 3) + 1;";

pub(super) const BOUNDED: &str = "
    x & c; x & LOW; x & 0xff; x & 0xffff; x & 0xffffff; x & HIGH; x | c; x | POWER; x shr s; x shr s; x << s; x >>u n;
    x minmax c; x minmax c; x %u k; x /u k; x mod k; x * [k << 1]; c >>u n; 1 << n; clamp(x, c, d); abs(x); sign(x);
    int(p); mask(p); select(p, c, d); conv(x); conv(x); field(x, s, t); field(x, n, t); count(x); x carry y;
    (x & LOW) + c; (x & LOW) * k; (x & c) << s; (x & c) ^ (y & d); (x << s) >>s s; select(p, x & c, d);";

pub(super) const FAMILIES: &[(Construct, u32, &str)] = &[
    (
        "random shapes",
        14,
        "(_ op _) op' _; (_ op _) op' _; _ op (_ op' _); (_ op _) op'' (_ op' _); (_ op _) op' (_ op _);
         ((_ op _) op' _) op'' _; unary(_ op _); unary(_) op _; _ op unary(_); unary(x) op unary(y); unary(unary'(x));
         unary(unary'(x) op _); count(_ op _); count(x) op _; select(_ cmp _, _, _); select(_ cmp _, _ op _, _);
         (_ op _) wide _; (_ wide _) op _; field(_ op _, s, t); field(x, s, t) op _;
         (_ op _) cmp _; (_ op _) cmp (_ op _); (_ op _) cmp 0; unary(x) cmp _; unary(x) cmp unary(y);
         (_ cmp _) logic (_ cmp' _);",
    ),
    (
        "identities",
        4,
        "x op 0; x op 1; x op -1; x op 2; x op MIN; x op MAX; 0 op x; 1 op x; -1 op x; MIN op x; x op x; x op ~x;
         x op -x; (x op 0) sum y; (x op x) sum y; x wide 0; x wide 1; x wide -1; x wide x; select(p, x, x);
         x cmp x; x cmp 0; x cmp 1; x cmp -1; x cmp MIN; x cmp MAX; p logic p; p logic !p; p logic 0; p logic 1;",
    ),
    (
        "merged constants",
        8,
        "(x sum c) sum' d; (c sum x) sum' d; d sum (x sum' c); d sum (c sum' x); (x * c) * d; (x assoc c) assoc d;
         (x assoc c) assoc (y assoc d); ((x assoc c) assoc y) assoc d; (x sum c) * d; (x * c) sum (x * d);
         (x * c) sum x; (x * c) sum (y * c); (x * y) sum (x * z); ((x * c) + d) * e; (x sum c) << s; (x << s) * c;
         (x * c) << s; (x sum y) sum' x; (x sum y) sum' y; x sum (x sum' y); (x + y) - (x + z); (x - y) + (y - z);
         (x sum c) sum' (y sum'' d); x + x + x; x * POWER; x * [-(1 << s)]; x * [(1 << s) + 1]; x * LOW;
         x * [(1 << s) + (1 << t)]; (x * y) sum z; x + y + z; (x << s) sum y; (x + y) << s; x * (1 << n);",
    ),
    (
        "negations",
        5,
        "-(-x); ~(~x); -(~x); ~(-x); -(x ring c); -(c ring x); -(x ring y); -(x div c); -(c div x); -x ring c;
         c ring -x; -x ring -y; -x sum y; -x div c; c div -x; -x div -y; ~x + 1; ~(x + c); ~(x - y); ~x sum y; ~x + x;
         -(x shr TOP); -(x & 1); -x << s; -x minmax -y; ~x minmax ~y; ~(~x minmax y); abs(-x); abs(abs(x)); -abs(x);
         abs(x) ring abs(y); abs(x - y); abs(x * c); sign(x) * x; sign(x) * abs(x); sign(-x); x smax -x; x smin -x;
         x minmax abs(x); x minmax -abs(x); (x ^ (x >>s TOP)) - (x >>s TOP); (x + (x >>s TOP)) ^ (x >>s TOP);
         (x >>s TOP) | (-x >>u TOP); select(x scmp 0, -x, x); abs(x) >>u s;
         -x cmp c; -x cmp -y; -x cmp x; ~x cmp ~y; ~x cmp c; abs(x) cmp 0; abs(x) cmp c; abs(x) cmp x; -abs(x) cmp 0;
         sign(x) cmp 0; sign(x) cmp 1; sign(x) cmp -1;",
    ),
    (
        "bitwise algebra",
        6,
        "(x bit c) bit' d; (x bit y) bit' x; (x bit y) bit' ~x; ~x bit ~y; ~(x bit y); x bit ~y; ~(~x bit y);
         (x bit y) bit' (x bit z); (x bit y) bit'' (x bit' y); (x bit c) bit' (y bit c); (x bit c) bit' (x bit d);
         (x bit y) bit' z; (x & c) join (y & [~c]); (x & c) join (y & d); (x & z) join (y & ~z); x ^ ((x ^ y) & z);
         x ^ ((x ^ y) & c); (x & LOW) join (y & HIGH); (x & LOW) join (y << s); (x bit y) sum (x bit' y);
         (x & y) + ((x ^ y) shr 1); (x | y) - ((x ^ y) shr 1); (x ^ y) + ((x & y) << 1); x bit (x - 1); x bit -x;
         (x + LOW) & HIGH; (x sum c) & HIGH; (x ring c) & LOW; ((x & LOW) ring y) & LOW; (x bit c) sum d; x - (x & c);
         (x ^ MIN) sum c; (x bit y) + z; (x << s) bit y;
         (x bit y) cmp 0; (x bit y) cmp x; (x bit c) cmp d; (x & c) eq c; (x & POWER) eq POWER; (x & HIGH) eq 0;
         (x & (x - 1)) eq 0; (x ^ y) eq (x ^ z); (x ^ MIN) cmp (y ^ MIN); (x & c) eq (y & c);",
    ),
    (
        "chains of shifts",
        8,
        "(x shift s) shift t; (x shift s) shift' t; (x shift s) shift' s; (x shift n) shift' n; (x shift n) shift m;
         (x shift s) shift' n; (c shift n) shift' s; ((x shift s) shift' t) shift'' s; (x shift s) bit c;
         (x bit c) shift s; (x & HIGH) shr s; (x & [-1 >>u s]) << s; (x shr s) & [(1 << t) - 1]; (x << s) & HIGH;
         (x >>s s) & [-1 >>u s]; ((x shift s) bit c) shift' t; ((x shr s) + c) << s; (x shift s) bit (y shift s);
         (x shift n) sum (y shift n); (x shift s) sum (x shift t); (x * c) shr s; (x shr s) * POWER; c shift n;
         x shift (n & TOP); x shift (y & c); x shift (n + 1); x shift (TOP - n); x shift (n ^ TOP); x shift (y << 3);
         (1 << n) - 1; ~(-1 << n); ((1 << n) - 1) << m; x & ((1 << n) - 1); (x shr n) & ((1 << m) - 1); (x shr n) & 1;
         x & (-1 >>u n); (x << (W - n)) shr (W - n); x bit (1 << n); x & ~(1 << n); ~(~x >>s s); (x >>s s) >>u TOP;
         (x shift s) cmp c; (x shift s) cmp 0; (x shift s) cmp (y shift s); ((x shift s) & c) eq 0; (1 << n) cmp c;
         (x & (1 << n)) eq 0; ((x shr n) & 1) eq 1; ((x << s) shr s) eq x; (c shift n) eq d;",
    ),
    (
        "rotations",
        2,
        "(x << s) join (x shr [W - s]); (x << s) join (x >>u [W - s]); (x << s) join (y >>u [W - s]);
         (x << n) join (x >>u (W - n)); (x >>u n) | (x << (W - n)); (x << n) | (x >>u (-n & TOP));
         (x << (y & TOP)) | (x >>u (-y & TOP)); (x << n) | ((y >>u 1) >>u (TOP - n)); (x << HALF) join (x shr HALF);
         select(n == 0, x, (x << n) | (y >>u (-n & TOP))); ((x << s) | (x >>u [W - s])) bit c;
         ((x << s) | (x >>u [W - s])) eq c;",
    ),
    (
        "bytes and halves",
        6,
        "(x shr i) & 0xff; (x shr i) & 0xffff; (x << i) shr [W - 8]; (x << i) shr HALF; (x & [0xff << i]) shr i;
         ((x shr i) & 0xff) << j; ((x shr i) & 0xff) op y; y op ((x shr i) & 0xff); (x shr HALF) op (y & 0xffff);
         ((x << i) >>s [W - 8]) op y; ((x << HALF) >>s HALF) op (y >>s HALF); ((x op y) & 0xff) << i;
         (x op y) << HALF; (((x shr i) & 0xffff) shr' j) & 0xff; ((x shift j) shr i) & 0xff; ((x bit c) shr i) & 0xff;
         (x & 0xffff) join (y << 16); (x & 0xff) join ((y & 0xff) << 8); (x >>u HALF) join (y & [-1 << HALF]);
         (x & [~(0xff << i)]) join ((y & 0xff) << i); (((x & 0xffff) | (y << 16)) shr i) & 0xff;
         (x & 0xff) | ((y & 0xff) << 8) | ((z & 0xff) << 16) | (x << 24);
         (x << 24) | ((x & 0xff00) << 8) | ((x >>u 8) & 0xff00) | (x >>u 24);
         ((x & 0x00ff00ff00ff00ff) << 8) | ((x >>u 8) & 0x00ff00ff00ff00ff);
         ((x & 0x5555555555555555) << 1) | ((x & 0xaaaaaaaaaaaaaaaa) >>u 1);
         (x & 0xff) * 0x0101010101010101; ((x & 0xff) ^ 0x80) - 0x80; abs((x & 0xff) - (y & 0xff)) + z;
         ((x & 0xff) * (y & 0xff)) + (((x >>u 8) & 0xff) * ((y >>u 8) & 0xff)) + z;
         ((x & 0xffff) * (y & 0xffff)) + ((x >>u 16) * (y >>u 16)); ((x & 0xffffff) * (y & 0xffffff)) sum z;
         ((x << 8) >>s 8) * ((y << 8) >>s 8); x * (y & 0xffff); x * (y shr 16); (x & 0xffffff) * c;
         ((x shr i) & 0xff) cmp c; ((x shr i) & 0xff) cmp ((y shr j) & 0xff); ((x << i) >>s [W - 8]) cmp c;
         (x shr HALF) cmp y;",
    ),
    (
        "bit fields",
        4,
        "field(field'(x, s, t), t, s); field(x, i, 8); field(x, i, 16); field(x, s, [W - s]); field(x, 0, n);
         field(x, n, W - n); field(x, n, 1); field(x, 0, W); field(x, n, 0) + y; field(x, W, 0) + y; field(c, n, f);
         field(x shift s, t, f); field(x bit c, s, t); field(x, s, t) shift t; field(x, s, t) bit c; -field(x, s, 1);
         field(x, i, 8) op y; field(x, y & 15, z & 15); field(insert(x, y, s, t), s, t); insert(x, y, 0, W);
         insert(x, field(y, s, t), s, t); insert(0, x, s, t) join y; insert(x, 0, n, f); insert(x, -1, n, f);
         insert(c, x, s, t); insert(x, c, s, t); insert(insert(x, y, s, t), z, t, s); insert(x, y, i, 8);
         insert(x, y, n, W - n); insert(x, y shr s, s, t); insert(x, x, s, t); insert(x, int(p), n, 1);
         insert(insert(x, y, 8, 8), z, 16, 16); insert(x, y, s, t) bit c;
         field(x, s, t) cmp c; field(x, s, t) cmp 0; field(x, n, 1) eq 0; field(x, s, t) cmp field(y, s, t);",
    ),
    (
        "counts of bits",
        3,
        "TOP - count(x); count(x) ^ TOP; count(reverse(x)); count(x & -x); count(unary(x)); count(x shift s);
         count(1 << n); count(x | POWER); count(r); count(x) + y; count(x) sum count'(y); count(x) minmax c;
         count(x) umin W; select(x eq 0, c, count(x)); select(x eq 0, -1, count(x)); select(x == 0, W, TOP - umsb(x));
         select(count(x) scmp 0, count(x), c); umsb(x ^ (x >>s TOP)); ones(~x & (x - 1)); ones(x) & 1;
         x shift (count(x) & TOP); reverse(reverse(x) op _); reverse(x) shr s; reverse(x) bit reverse(y);
         count(x) cmp -1; count(x) cmp 0; count(x) cmp s; count(x) cmp W; ones(x) cmp 1; reverse(x) cmp c;",
    ),
    (
        "division by constants",
        8,
        "x div k; x div k; x div k; x % k; x % k; x div [-k]; x div [-k]; x %u [-k]; x div POWER; x % POWER;
         x /s HIGH; x div c; x %u c; x div MIN; (x div k) div l; (x div k) * k; (x * k) div k; (x * k) div l;
         (x * [k * l]) div k; x - ((x div k) * k); (x div k) sum (x % k); (x % k) % l; (x % [k * l]) % k;
         (x % [k * l]) div k; (x + [k - 1]) div k; (x sum c) % k; (x * k) % k; (x shift s) div k; (x div k) shift s;
         r div k; r % k; r div [-k]; r div R; c div x; c % x; x div (1 << n); x % (1 << n); x div (k << n);
         x div select(p, k, l); x % select(p, k, l); (c div x) div k; (x div y) sum (x % y); x - ((x div y) * y);
         (x * y) div y; x high k; x high POWER; (x high c) shr s;
         (x % k) eq 0; (x % k) eq 0; (x % k) cmp c; (x % POWER) eq 1; (x div k) cmp c; (x div [-k]) cmp c;
         (x div k) cmp 0; ((x div k) * k) eq x; (x % y) cmp y;",
    ),
    (
        "minima and maxima",
        6,
        "(x minmax c) minmax' d; (x minmax c) minmax d; (x minmax y) minmax' x; (x minmax y) minmax' z;
         (x minmax y) minmax z; (x smax c) smin d; (x umin c) umax d; ((x minmax c) minmax' d) minmax e;
         (x minmax y) minmax'' (x minmax' y); (x minmax y) minmax' (x minmax z); (x minmax c) minmax' (y minmax c);
         (x smin y) smax ((x smax y) smin z); (x umin y) umax ((x umax y) umin z); (x sum c) minmax d;
         (x minmax c) sum d; (x + y) minmax (x + z); (x minmax y) sum (x minmax' y); (x minmax y) - y;
         -(x minmax c) minmax' d; -(x minmax y) minmax' z; clamp(clamp'(x, c, d), d, e); clamp(x, 0, LOW);
         sclamp(x, HIGH, LOW); sclamp(x, -1, 1); clamp(x, c, c); clamp(c, x, y); clamp(x, x, y); clamp(x, -y, y);
         clamp(x, c, d) minmax e; clamp(x minmax e, c, d); (x shift s) minmax (y shift s); (x bit y) minmax x;
         (x minmax y) cmp x; (x minmax y) cmp z; (x minmax c) cmp d; (x minmax y) cmp 0; (x minmax c) cmp c;
         (x minmax y) cmp (x minmax' y); clamp(x, c, d) cmp e; clamp(x, c, d) eq x;",
    ),
    (
        "overflow and saturation",
        4,
        "select((x + y) ucmp x, -1, x + y); select((x + y) <u x, -1, x + y); select(x <u y, 0, x - y);
         select(x ucmp y, x - y, 0); select(x cmp c, x - c, 0); (x umin ~y) + y; (x umax y) - y; x - (x umin y);
         (x umin [~c]) + c; (x umax c) - c; (x + y) | mask((x + y) <u x); (x + y) | -(x carry y); z + int((x + y) <u x);
         select((x carry y) eq 0, x + y, -1); select((x borrow y) eq 0, x - y, 0); select(x cmp y, x - y, y - x);
         select(((x + y) ^ x) & ((x + y) ^ y) <s 0, (x >>s TOP) ^ MAX, x + y); (x + y) + (x carry y);
         select(((x - y) ^ x) & (x ^ y) <s 0, select(x <s 0, MIN, MAX), x - y); (z - x) - (x borrow y);
         (x carry y) | ((x + y) carry z); (x high y) + (x * z); r wide R; r wide c; (r + R) umin LOW; (r + R + 1) shr 1;
         (x + y) cmp x; (x - y) cmp x; (x + c) cmp x; (x + c) cmp c; ~x ucmp y; (x wide y) eq 0; (x - y) cmp 0;
         ((x * y) div y) eq x; (x shigh y) eq ((x * y) >>s TOP);",
    ),
    (
        "compared arithmetic",
        5,
        "int((x sum c) cmp d); select((x sum c) cmp d, x, y); select((x * c) cmp d, y, z); mask((x sum y) cmp 0);
         (x sum c) cmp d; (x sum c) cmp d; (c - x) cmp d; (x sum c) cmp (y sum c); (x sum c) cmp (x sum d);
         (x sum c) cmp (y sum d); (x sum y) cmp (x sum z); (x sum y) cmp 0; (x sum 1) cmp y; (x * c) cmp d;
         (x * c) cmp (y * c); (x * c) cmp 0; (x * x) cmp 0; (x * y) eq 0; (x + POWER) ucmp [2 << s]; x cmp POWER;
         x cmp LOW; x cmp HIGH;",
    ),
    (
        "logic of comparisons",
        6,
        "int((x cmp c) logic (x cmp' d)); select((x cmp y) logic (x cmp' y), z, c); select(!(x cmp y), x, z);
         (x cmp y) logic (x cmp' y); (x cmp y) logic (y cmp' x); (x cmp c) logic (x cmp' d); (x cmp c) andor (x cmp d);
         (x cmp y) andor (x cmp z); (x cmp z) andor (y cmp z); (x cmp c) andor (y cmp c); (x cmp 0) logic (y cmp 0);
         (x eq 0) andor (y eq 0); (x eq -1) andor (y eq -1); (x >=s 0) && (x <s y); (x scmp 0) andor (x cmp c);
         (x eq c) andor (x eq [c + 1]); (x eq c) andor (x eq [c ^ (1 << s)]); (x eq 0) andor (y cmp x); !(x cmp y);
         ((x & c) eq 0) andor ((x & d) eq 0); ((x & c) eq c) andor ((x & d) eq d); (x cmp y) logic (y cmp z);
         (x cmp y) || ((x == y) && (z cmp' c)); ((x cmp c) andor p) andor (x cmp' d); !((x cmp y) logic (x cmp' z));
         (x cmp y) logic 1; (x cmp y) logic 0; !(!p); !p logic !q; !(p logic q); !p logic q; (p logic q) logic' p;
         (p logic q) logic' !p; (p logic q) logic' (p logic o); (p && q) || (!p && o);",
    ),
    (
        "selects of comparisons",
        7,
        "select(x cmp y, x, y); select(x cmp y, y, x); select(x cmp c, x, c); select(x cmp c, c, x);
         select(x cmp c, x, [c + 1]); select(x cmp c, [c - 1], x); select(x cmp c, d, e); select(x cmp 0, c, d);
         select(x eq 0, y, x op y); select(x eq c, x op y, z); select(x cmp y, x minmax z, y); select(x eq y, x - y, z);
         select(x cmp c, c, select(x cmp' d, d, x)); select(x <s 0, -1, int(x != 0)); select((x & POWER) eq 0, 0, c);
         select((x & POWER) eq 0, y, y bit POWER); select(p, select(p, x, y), z); select(p, x, select(p, y, z));
         select(p, select(q, x, y), y); select(p, x, select(q, x, y)); select(p, select(!p, x, y), z);
         select(!p, x, y); select(select(o, p, q), x, y); select(p, x op y, x op z); select(p, x op y, x);
         select(p, x op c, x op d); select(p, x, y) op select(p, z, c); select(p, c, d) op e; e op select(p, c, d);
         select(p, c, d) op select(p, d, e); select(p, x, c) op d; unary(select(p, x, c)); select(p, unary(x), x);
         select(p, unary(x), unary(y)); select(p, x, 0) op y; x shift select(p, s, t); select(p, c, [c + 1]);
         select(p, c, d) cmp e; select(p, c, d) cmp c; select(p, x, c) cmp d; select(p, x, y) cmp x;
         select(p, x, y) cmp select(p, z, c); select(p, q, 0); select(p, 1, q); select(p, q, 1); select(p, 0, q);
         select(p, p, q); select(p, q, p); select(p, !q, q); select(p, x cmp y, x cmp' y); select(p, 0, 1) logic q;",
    ),
    (
        "Booleans as integers",
        4,
        "int(p) op int(q); mask(p) op mask(q); int(p) bit mask(q); x op int(p); x op mask(p); x sum int(p); x * int(p);
         int(p) op c; c op int(p); unary(int(p)); unary(mask(p)); 1 - int(p); int(p) ^ 1; int(p) << s; mask(p) & 1;
         x & -int(p); x & (int(p) - 1); (x & mask(p)) | (y & ~mask(p)); (x ^ mask(p)) - mask(p); x + y + int(p);
         int(x cmp y) - int(x cmp' y); int(x scmp 0); mask(x scmp 0); int((x & 1) eq 0); select(p, 0, POWER); int(!p);
         x - y - int(p); x shift int(p); int(p) + int(q) + int(o);
         int(p) cmp 0; int(p) cmp 1; mask(p) cmp 0; mask(p) cmp -1; int(p) cmp int(q); mask(p) cmp mask(q);
         (int(p) op int(q)) cmp 0; int(p) cmp x; (x & mask(p)) eq 0;",
    ),
    (
        "known ranges",
        8,
        "r op c; r op R; r op x; r & LOW; r & HIGH; r shr s; r minmax c; r minmax R; (r ring R) minmax c; r * R;
         (r ring R) & LOW; (r ring R) shr s; (r sum c) shr s; (r << s) shr s; (r op c) op' d; (r * c) + x; unary(r);
         (r ring c) % k; (r ring R) div k; x shift r; clamp(r, c, d); field(r, s, t); select(r cmp c, x, y);
         select(p, r, R) minmax c; (r op R) umin c; (r op R) & [(1 << t) - 1]; conv(r); conv(conv'(r)); conv(r ring R);
         r cmp c; r cmp c; r cmp R; r cmp 0; r cmp POWER; r cmp LOW; (r op R) cmp c; (r op c) cmp d; (r ring R) cmp r;
         unary(r) cmp c; (r & POWER) eq 0;",
    ),
    (
        "narrowing and widening",
        9,
        "conv(conv'(x)); conv(conv'(x)); conv(conv'(conv''(x))); conv(x) op conv(y); conv(x) op conv'(y); conv(x) op c;
         conv(x) op y; conv(x op y); conv(x op c); conv(conv'(x) op conv'(y)); conv(conv'(x) op c); conv(unary(x));
         conv(conv'(x) op y); unary(conv(x)); conv(unary(conv'(x))); conv(x shift s); conv(x) shift s; conv(x shr i);
         conv(x shr N); conv(x & NARROW); conv(x) & NARROW; conv(x bit c) bit' d; conv(conv'(x shr i));
         conv((conv(x) * conv(y)) shr N); conv((conv(x) * c) shr s); conv((conv(x) + conv(y)) shr 1);
         conv((conv(x) + conv(y) + 1) shr 1); conv((conv(x) sum conv(y)) shr N); (conv(x) * conv(y)) + z;
         uconv(x) join (conv(y) << N); conv((uconv(x) | (uconv(y) << N)) shr s); conv(x umin NARROW);
         conv(sclamp(x, 0, NARROW)); conv(sclamp(x, [-1 << (N - 1)], [NARROW >>u 1])); conv(int(p)); conv(mask(p));
         conv(sclamp(sconv(x) sum sconv(y), [-1 << (N - 1)], [NARROW >>u 1])); conv((uconv(x) + uconv(y)) umin NARROW);
         conv((uconv(x) - uconv(y)) smax 0); conv(select(p, conv'(x), c)); select(p, conv(x), conv(y));
         conv(select(p, c, d)); x shift conv(n); conv(x) div k; conv(x) % k; conv(conv(x) div conv(y));
         conv(x) cmp conv(y); conv(x) cmp conv'(y); conv(x) cmp c; conv(x) cmp c; conv(x) cmp 0; conv(x) cmp NARROW;
         conv(conv'(x)) eq x; conv(x shr N) cmp 0; (conv(x) ring conv(y)) cmp NARROW; conv(x op y) cmp c;",
    ),
];
