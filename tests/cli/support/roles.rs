//! Users who have the roles of one file, and no other.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Lab;
use super::objects::With;

impl Lab {
    /// Binds the ClusterRoles in `yaml` as their comments say. Returns each granted permission as `verb resource`.
    pub fn grant(&self, user: &str, yaml: &str) -> BTreeSet<String> {
        let mut granted = BTreeSet::new();
        for role in serde_saphyr::from_multiple::<Value>(yaml).unwrap() {
            let words = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
            for rule in role["rules"].as_array().into_iter().flatten() {
                for verb in words(&rule["verbs"]) {
                    granted.extend(words(&rule["resources"]).iter().map(|resource| format!("{verb} {resource}")));
                }
            }
            let scope = role["metadata"]["name"].as_str().unwrap().rsplit(':').next().unwrap().to_owned();
            let name = format!("{user}-{scope}");
            let binding = json!({
                "apiVersion": role["apiVersion"], "metadata": {"name": name},
                "roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": user}],
            });
            self.api.create(&role.with(json!({"metadata": {"name": name}})));
            match scope.as_str() {
                "cluster" => self.api.create(&binding.with(json!({"kind": "ClusterRoleBinding"}))),
                _ => self.create(&binding.with(json!({"kind": "RoleBinding"}))),
            };
        }
        granted
    }
}
