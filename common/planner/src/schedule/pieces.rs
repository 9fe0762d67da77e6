//! A concave, piecewise linear function, as its pieces from left to right.

/// No piece has a greater slope than one before it.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub length: f64,
    pub slope: f64,
}

pub fn insert(pieces: &mut Vec<Piece>, new: Piece) {
    if new.length > 0.0 {
        pieces.insert(pieces.partition_point(|piece| piece.slope >= new.slope), new);
    }
}

/// Keeps `length`, after skipping the first `skip`.
pub fn keep(pieces: &mut Vec<Piece>, mut skip: f64, mut length: f64) {
    pieces.retain_mut(|piece| {
        let skipped = piece.length.min(skip);
        skip -= skipped;
        piece.length = (piece.length - skipped).min(length);
        length -= piece.length;
        piece.length > 0.0
    });
}

/// How much the function rises over its first `length`.
pub fn rise(pieces: &[Piece], mut length: f64) -> f64 {
    let mut sum = 0.0;
    for piece in pieces {
        if length <= 0.0 {
            break;
        }
        sum += piece.length.min(length) * piece.slope;
        length -= piece.length;
    }
    sum
}

/// How far the function goes while its slope is `steep_enough`.
pub fn length_while(pieces: &[Piece], steep_enough: impl Fn(f64) -> bool) -> f64 {
    let steep = pieces.iter().take_while(|piece| steep_enough(piece.slope));
    steep.fold(0.0, |sum, piece| sum + piece.length)
}

pub fn length(pieces: &[Piece]) -> f64 {
    length_while(pieces, |_| true)
}

/// The sum of two functions, as far as both reach.
pub fn added(one: &[Piece], other: &[Piece]) -> Vec<Piece> {
    let mut sum = Vec::with_capacity(one.len() + other.len());
    let mut others = other.iter().copied();
    let mut beside = others.next();
    for mut piece in one.iter().copied() {
        while piece.length > 0.0
            && let Some(other) = &mut beside
        {
            let length = piece.length.min(other.length);
            sum.push(Piece { length, slope: piece.slope + other.slope });
            piece.length -= length;
            other.length -= length;
            if other.length <= 0.0 {
                beside = others.next();
            }
        }
    }
    sum
}
