//! Prints the JSON Schema of scenario files: the source of `docs/scenario.schema.json`.

fn main() {
    print!("{}", quorate_plan::scenario_schema());
}
