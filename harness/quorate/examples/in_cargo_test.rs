//! Scenarios as cases of an operator's own `cargo test`. Copy this into its `tests` folder, and name its profile.
//!
//! The relay is made from an installed `quorate`: `QUORATE=$(which quorate) cargo test --example in_cargo_test`.

#[cfg(test)]
mod tests {
    use quorate::judge::Verdict;
    use quorate::judge::report::run_text;
    use quorate::plan::{Plan, Profile, select};
    use quorate::{Agent, Options};
    use rstest::rstest;

    #[rstest]
    #[case("smoke")]
    #[case("leader-kill")]
    #[tokio::test(flavor = "multi_thread")]
    async fn the_operator_keeps_quorum_and_data(
        #[case] name: &str,
    ) -> Result<(), Box<dyn std::error::Error>> {
        // A cluster needs the machine to itself.
        static ALONE: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _alone = ALONE.lock().await;

        let plan =
            Plan::new(&select(&[name.to_owned()])?[0], &Profile::find("etcd-statefulset")?, &[], None)?;
        let out = std::env::temp_dir().join("quorate-out").join(name);
        let options = Options::new(out, Agent::Executable(std::env::var("QUORATE")?.into()));
        let summary = quorate::run(&[plan], &options).await?;
        assert_eq!(summary.verdict(), Verdict::Pass, "{}", run_text(&summary.runs[0]));
        Ok(())
    }
}

fn main() {
    println!("run this with `cargo test --example in_cargo_test`");
}
