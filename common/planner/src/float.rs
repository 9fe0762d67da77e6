//! Between decimals and floats, by operations that every processor rounds alike.

use rust_decimal::Decimal;

/// Powers of ten, up to the most places that a decimal has.
pub const TENS: [f64; 29] = {
    let mut tens = [1.0; 29];
    let mut places = 1;
    while places < tens.len() {
        tens[places] = tens[places - 1] * 10.0;
        places += 1;
    }
    tens
};

pub fn float(value: Decimal) -> f64 {
    let mantissa = value.mantissa();
    // The narrow conversion is one instruction, and the wide one a subroutine.
    let digits = i64::try_from(mantissa).map_or_else(|_| mantissa as f64, |narrow| narrow as f64);
    digits / TENS[value.scale() as usize]
}

/// The nearest whole number of thousandths.
pub fn thousandths(value: f64) -> i64 {
    (value * 1000.0).round() as i64
}
