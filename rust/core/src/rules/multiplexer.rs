//! The Boolean multiplexer: some address bits single out one of the data bits.

use crate::{Error, Result};

/// The whole truth table: columns of zeros and ones, and the output for each row.
///
/// The address comes first, highest bit first, and then the data bits from number 0 up.
/// Two, three and four address bits give the 6-, 11- and 20-multiplexer.
pub fn multiplexer(address_bits: u32) -> Result<(Vec<Vec<f64>>, Vec<u32>)> {
    if !(1..=4).contains(&address_bits) {
        return Err(Error::Option(format!(
            "address_bits must be from 1 to 4, not {address_bits}: five would give 137 billion rows"
        )));
    }
    let width = address_bits + (1 << address_bits);
    let bit = |row: u32, column: u32| row >> (width - 1 - column) & 1;
    let rows = 0..1 << width;
    let columns = (0..width).map(|column| rows.clone().map(|row| f64::from(bit(row, column))).collect());
    let outputs = rows.clone().map(|row| bit(row, address_bits + (row >> (width - address_bits))));
    Ok((columns.collect(), outputs.collect()))
}
