//! The agents that a project file can name, and the command lines that hold each to our tools.
//!
//! A review ID covers the command line, so it has no path of this machine in it.

use std::{path::PathBuf, time::Duration};

use readyproof_exec::{Access, Environment, Invocation, PrivateLog, find_program, private_folder};
use serde::Deserialize;
use serde_json::json;
use url::Url;

/// The Node that runs us, and our command line. The package puts both in every project's environment.
pub(crate) const LOCATION_VARIABLES: [&str; 2] = ["READYPROOF_NODE", "READYPROOF_CLI"];
const BRIDGE_VARIABLES: [&str; 2] = ["READYPROOF_BRIDGE", "READYPROOF_BRIDGE_TOKEN"];
const SHELL: &str = "/bin/sh";
const START_MCP: [&str; 2] = ["-c", r#"exec "$READYPROOF_NODE" "$READYPROOF_CLI" mcp"#];
const VERSION_TIMEOUT: Duration = Duration::from_secs(30);

/// Each would give Codex a tool of its own, or run something that nobody approved.
const CODEX_FEATURES_OFF: [&str; 13] = [
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "multi_agent",
    "plugins",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unified_exec",
    "view_image",
];

const CODEX_SETTINGS: [&str; 10] = [
    r#"approval_policy="never""#,
    // Nothing removes `apply_patch`, and in a read-only sandbox its errors would tell what a file holds.
    r#"default_permissions="readyproof""#,
    r#"permissions.readyproof.filesystem={":root"="deny"}"#,
    r#"web_search="disabled""#,
    "agents.enabled=false",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    // Most of its models call tools from a script. This leaves a script none, and offers ours directly.
    r#"features.code_mode={direct_only_tool_namespaces=["mcp__readyproof"],excluded_tool_namespaces=["functions","clock"]}"#,
];

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    ClaudeCode,
    Codex,
}

impl Preset {
    pub(crate) fn command(self, model: Option<&str>, api_url: Option<&Url>) -> Vec<String> {
        let mut command = vec![self.program().to_owned()];
        let api_url = api_url.map(|url| url.as_str().trim_end_matches('/'));
        command.extend(match self {
            Self::ClaudeCode => claude_code_arguments(api_url),
            Self::Codex => codex_arguments(api_url),
        });
        command.extend(model.map(|model| format!("--model={model}")));
        command
    }

    pub(crate) fn key_variable(self) -> &'static str {
        match self {
            Self::ClaudeCode => "ANTHROPIC_API_KEY",
            Self::Codex => "CODEX_API_KEY",
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
        }
    }

    fn how_to_install(self) -> &'static str {
        match self {
            Self::ClaudeCode => "run `npm install --global @anthropic-ai/claude-code`, and allow its install script",
            Self::Codex => "run `npm install --global @openai/codex`",
        }
    }

    /// The error says how to install it.
    pub(crate) fn find(self, access: &Access) -> Result<PathBuf, String> {
        let program = self.program();
        find_program(&[program.into()], access)
            .map_err(|_| format!("`{program}` is not on PATH; {}", self.how_to_install()))
    }

    /// Says what the agent is, or how to mend it. No model is asked, so a wrong key is not noticed.
    pub(crate) async fn examine(self, access: &Access) -> Result<String, String> {
        let (program, key) = (self.program(), self.key_variable());
        let argv = [program.into(), "--version".into()];
        let found = self.find(access)?;
        // A PATH from a project's file could name any program, and nobody may have approved it.
        let own_access = Access::of_worker(&Environment::of_process(), &[], PathBuf::from("."));
        let mut description = format!("`{program}` is there");
        if self.find(&own_access).is_ok_and(|own| own == found) {
            let version = first_line_of(&argv, &own_access).await;
            let version = version.ok_or_else(|| format!("`{program} --version` fails; {}", self.how_to_install()))?;
            description = format!("`{program}` starts: {version}");
        }
        if access.variable(key).is_none_or(str::is_empty) && !self.has_login(access) {
            return Err(format!("{key} is not set; run `export {key}=…`, or put it in .env"));
        }
        Ok(description)
    }

    /// With `--bare`, Claude Code reads no login.
    fn has_login(self, access: &Access) -> bool {
        let in_home = access.variable("HOME").map(|home| PathBuf::from(home).join(".codex"));
        let folder = access.variable("CODEX_HOME").map(PathBuf::from).or(in_home);
        matches!(self, Self::Codex) && folder.is_some_and(|folder| folder.join("auth.json").is_file())
    }
}

fn claude_code_arguments(api_url: Option<&str>) -> Vec<String> {
    let servers = json!({ "mcpServers": { "readyproof": { "command": SHELL, "args": START_MCP } } });
    let mut arguments = Vec::from(
        [
            "--print",
            // These keep out the hooks, notes, settings and servers of the user and of the project.
            "--bare",
            "--setting-sources=",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
            // `--allowedTools` only spares a question. This is what takes its own tools away.
            "--tools=",
            "--allowedTools=mcp__readyproof",
            "--permission-mode=dontAsk",
        ]
        .map(String::from),
    );
    arguments.push(format!("--mcp-config={servers}"));
    arguments.extend(api_url.map(|url| format!("--settings={}", json!({ "env": { "ANTHROPIC_BASE_URL": url } }))));
    arguments
}

fn codex_arguments(api_url: Option<&str>) -> Vec<String> {
    let mut arguments = Vec::from(
        [
            "exec",
            // A version that no longer knows one of our settings must stop, not run with more tools.
            "--strict-config",
            "--ignore-user-config",
            "--ignore-rules",
            "--skip-git-repo-check",
            "--ephemeral",
        ]
        .map(String::from),
    );
    arguments.extend(CODEX_FEATURES_OFF.map(|feature| format!("--disable={feature}")));
    // JSON's strings, and lists of them, are TOML too.
    let server = [
        format!("command={}", json!(SHELL)),
        format!("args={}", json!(START_MCP)),
        format!("env_vars={}", json!([LOCATION_VARIABLES, BRIDGE_VARIABLES].concat())),
        "required=true".into(),
        // A model would otherwise have to search for them first.
        r#"omit_tools_from=["deferred"]"#.into(),
        r#"default_tools_approval_mode="approve""#.into(),
        // The attempt's own deadline is the one that counts.
        "startup_timeout_sec=3600".into(),
        "tool_timeout_sec=3600".into(),
    ];
    let mut settings = Vec::from(CODEX_SETTINGS.map(String::from));
    settings.push(format!("mcp_servers.readyproof={{{}}}", server.join(",")));
    settings.extend(api_url.map(|url| format!("openai_base_url={}", json!(url))));
    arguments.extend(settings.iter().map(|setting| format!("--config={setting}")));
    arguments
}

/// `None` unless the command succeeds in time.
async fn first_line_of(argv: &[String], access: &Access) -> Option<String> {
    let invocation = Invocation {
        argv,
        access,
        stdin: String::new(),
        folder: private_folder().ok()?,
        log: &PrivateLog::default(),
        label: String::new(),
        confinement: None,
    };
    let finished = invocation.run(tokio::time::sleep(VERSION_TIMEOUT), || ()).await.ok()??;
    finished.status.success().then(|| finished.stdout.lines().next().unwrap_or_default().to_owned())
}
