//! Completes a Vulkan shader's arguments: packs its push constants, and adds the sizes of its buffers.

use crate::exec::Argument;
use crate::import::spirv::Bindings;

/// A C struct of the push constants may have this much padding at its end.
const STRUCT_ALIGNMENT: usize = 16;

/// Runs `launch` on the kernel's own arguments, and gives the buffers back afterwards.
pub fn with_arguments<T>(
    bindings: &Bindings,
    given: &mut [Argument],
    launch: impl FnOnce(&mut [Argument]) -> T,
) -> Result<T, String> {
    let count = bindings.buffers.len() + bindings.references.len();
    let (buffers, values) = given.split_at_mut_checked(count).ok_or_else(|| expectation(bindings))?;
    let push_constants = push_constants(bindings, values).ok_or_else(|| expectation(bindings))?;
    let size = |&index: &usize| if let Argument::Buffer(bytes) = &buffers[index] { bytes.len() as u64 } else { 0 };
    let sizes: Vec<_> = bindings.sized.iter().map(|index| size(index).to_le_bytes().to_vec()).collect();
    let values = Some(push_constants).filter(|bytes| !bytes.is_empty()).into_iter().chain(sizes).map(Argument::Bytes);
    let lent = buffers.iter_mut().map(|buffer| std::mem::replace(buffer, Argument::Null));
    let mut arguments: Vec<_> = lent.chain(values).collect();
    let outcome = launch(&mut arguments);
    buffers.swap_with_slice(&mut arguments[..count]);
    Ok(outcome)
}

/// From one argument for them all, or from arguments that fill the members in turn.
fn push_constants(bindings: &Bindings, values: &[Argument]) -> Option<Vec<u8>> {
    let size = bindings.push_constant_bytes() as usize;
    if let [Argument::Bytes(whole)] = values
        && (size..=size.next_multiple_of(STRUCT_ALIGNMENT)).contains(&whole.len())
        // A lone number of the wrong width is a mistake, and not a padded struct.
        && (whole.len() == size || whole.len() >= STRUCT_ALIGNMENT)
    {
        return Some(whole[..size].to_vec());
    }
    let (mut block, mut values) = (vec![0; size], values.iter());
    for member in &bindings.push_constants {
        let mut rest = &mut block[member.start as usize..member.end as usize];
        while !rest.is_empty() {
            let Argument::Bytes(bytes) = values.next()? else { return None };
            rest.split_off_mut(..bytes.len())?.copy_from_slice(bytes);
        }
    }
    values.next().is_none().then_some(block)
}

fn expectation(bindings: &Bindings) -> String {
    let buffers = bindings.buffers.iter().map(|buffer| format!("set {} binding {}", buffer.set, buffer.binding));
    let references = bindings.references.iter().map(|offset| format!("the reference at byte {offset}"));
    let buffers = match buffers.chain(references).collect::<Vec<_>>() {
        none if none.is_empty() => "no buffer".to_owned(),
        all => format!("a buffer for each of {}", all.join(", ")),
    };
    let sizes: Vec<_> = bindings.push_constants.iter().map(|member| member.len().to_string()).collect();
    match bindings.push_constant_bytes() {
        0 => format!("the shader takes {buffers}, and nothing else"),
        size => format!(
            "the shader takes {buffers}, and then its push constants: values of {} bytes, or all {size} as `bytes:`",
            sizes.join(", ")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::spirv::Binding;

    fn arguments_for(values: &[&[u8]]) -> Result<Vec<Argument>, String> {
        let mut bindings = Bindings::default();
        bindings.buffers = vec![Binding { set: 0, binding: 3, element: 0 }];
        (bindings.push_constants, bindings.sized) = (vec![0..1, 4..8], vec![0]);
        let mut given = vec![Argument::Buffer(vec![9; 5])];
        given.extend(values.iter().map(|bytes| Argument::Bytes(bytes.to_vec())));
        let completed = with_arguments(&bindings, &mut given, |arguments| arguments.to_vec());
        assert_eq!(given[0], Argument::Buffer(vec![9; 5]));
        completed
    }

    #[test]
    fn push_constants_come_whole_or_by_members_and_sizes_follow() {
        let block = [1, 0, 0, 0, 2, 3, 4, 5];
        let [values, size] = [block, 5_u64.to_le_bytes()].map(|bytes| Argument::Bytes(bytes.to_vec()));
        let expected = vec![Argument::Buffer(vec![9; 5]), values, size];
        assert_eq!(arguments_for(&[&block]).unwrap(), expected);
        assert_eq!(arguments_for(&[&[block, [0; 8]].concat()]).unwrap(), expected);
        assert_eq!(arguments_for(&[&[1], &[2, 3, 4, 5]]).unwrap(), expected);
        assert_eq!(arguments_for(&[&[1], &[2, 3], &[4, 5]]).unwrap(), expected);
    }

    #[test]
    fn values_that_do_not_fill_the_members_are_refused() {
        for values in [&[][..], &[&[1][..]], &[&[1, 1], &[2, 3, 4]], &[&[1], &[2, 3, 4, 5], &[6]]] {
            let message = arguments_for(values).unwrap_err();
            assert!(
                message.contains("set 0 binding 3") && message.contains("values of 1, 4 bytes, or all 8"),
                "{message}"
            );
        }
    }
}
