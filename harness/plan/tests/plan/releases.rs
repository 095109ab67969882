//! The built-in profiles on other releases of their store or operator.

use rstest::rstest;

use super::*;

fn rendered(profile: &str, set: &[(&str, &str)], tag: &str) -> RenderedProfile {
    let plan = Plan::new(&builtin("smoke"), &Profile::find(profile).unwrap(), &pairs(set), None).unwrap();
    let image = |role: &String| (role.clone(), ImageName { repository: "etcd".into(), tag: tag.into() });
    plan.render("here", &plan.images.keys().map(image).collect()).unwrap()
}

#[rstest]
#[case("v3.5.16", "\"--experimental-peer-skip-client-san-verification\"")]
#[case("dev", "\"--experimental-peer-skip-client-san-verification\"")]
#[case("3.6.4-0", "\"--peer-skip-client-san-verification\"")]
#[case("v3.7.1", "\"--peer-skip-client-san-verification\"")]
fn etcd_is_given_the_flag_that_its_version_knows(#[case] tag: &str, #[case] flag: &str) {
    let resource = rendered("etcd-statefulset", &[("tls", "true")], tag).resource.to_string();
    assert!(resource.contains(flag), "{resource}");
}

#[rstest]
#[case("0.1.0", false)]
#[case("0.2.0", true)]
fn etcd_io_is_given_only_the_fields_that_its_version_has(#[case] version: &str, #[case] has_them: bool) {
    let profile = rendered("etcd-io", &[("version", version)], "v3.5.16");
    assert_eq!(
        [profile.resource["spec"].get("imageRegistry").is_some(), profile.rollout_field.is_some()],
        [has_them; 2]
    );
}
