//! How a well-placed store lies on its nodes: as evenly over nodes and zones as they allow.

/// The members in each of several zones, which have these numbers of workers. Where the members do not divide evenly,
/// the zones that come first have more.
pub fn well_placed(members: usize, workers: &[usize]) -> Vec<usize> {
    let on_each_worker = members.div_ceil(workers.iter().sum::<usize>().max(1));
    let mut placed = vec![0; workers.len()];
    for _ in 0..members {
        let with_room =
            placed.iter_mut().zip(workers).filter(|(count, room)| **count < **room * on_each_worker);
        if let Some((count, _)) = with_room.min_by_key(|(count, _)| **count) {
            *count += 1;
        }
    }
    placed
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(3, &[2, 2, 1], &[1, 1, 1])]
    #[case(5, &[1, 2, 2], &[1, 2, 2])]
    #[case(3, &[2, 2], &[2, 1])]
    #[case(5, &[4, 1], &[4, 1])]
    #[case(3, &[1, 1], &[2, 1])]
    #[case(3, &[], &[])]
    fn members_are_spread_as_far_as_there_is_room(
        #[case] members: usize,
        #[case] workers: &[usize],
        #[case] placed: &[usize],
    ) {
        assert_eq!(well_placed(members, workers), placed);
    }
}
