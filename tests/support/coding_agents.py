"""The real Claude Code, Codex and Gemini CLI, each against a scripted model on loopback."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4


class Use(NamedTuple):
    """A step of a script. Any other step is the text that the model says."""

    tool: str
    arguments: dict | str


class ScriptedModel(ThreadingHTTPServer):
    """Each request that offers tools gets the next step. Others, such as for a title, get a word."""

    def __init__(self, stream, steps):
        self.asked, steps = [], iter(steps)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(handler):
                body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
                is_main = bool(body.get("tools")) and "count" not in handler.path
                self.asked += [json.dumps(body)] * is_main
                handler.send_response(200)
                handler.send_header("Content-Type", "text/event-stream")
                handler.end_headers()
                for event in stream(next(steps, "The script is over.") if is_main else "Yes."):
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    handler.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

            def log_message(handler, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Client:
    def __init__(self, user_folder):
        self.home = Path(user_folder)

    def session(self, prompt, *steps, is_also_the_proxy=False):
        """Runs in the present folder, and returns each request that the model got, as JSON text."""
        with ScriptedModel(self.stream, steps) as model:
            command, own = self.start(model.url, prompt)
            environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)} | own
            environment |= {"HTTP_PROXY": model.url} if is_also_the_proxy else {}
            done = subprocess.run(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=240,
            )
            model.shutdown()
        assert done.returncode == 0, done.stdout + done.stderr
        return model.asked

    def keep(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


class ClaudeCode(Client):
    name, program = "claude-code", "claude"

    def shell(self, command):
        return Use("Bash", {"command": command})

    def write(self, path, text):
        return Use("Write", {"file_path": str(Path(path).absolute()), "content": text})

    def start(self, url, prompt):
        return [
            "claude",
            "-p",
            prompt,
            "--permission-mode",
            "default",
            "--allowedTools",
            "Bash,Write,Skill,Agent",
        ], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def stream(self, step):
        if isinstance(step, Use):
            block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        usage = {"input_tokens": 10, "output_tokens": 5}
        message = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "scripted", "usage": usage}
        yield {"type": "message_start", "message": message | {"type": "message", "content": []}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        reason = "tool_use" if isinstance(step, Use) else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class Codex(Client):
    name = program = "codex"

    def shell(self, command):
        return Use("exec_command", {"cmd": command})

    def write(self, path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return Use("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def start(self, url, prompt):
        self.keep(
            ".codex/config.toml",
            f"""model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{plugins = false, apps = false}}
            model_providers.scripted = {{name = "scripted", base_url = "{url}/v1"}}
            projects."{Path.cwd()}".trust_level = "trusted"
            """,
        )
        # A person trusts the hooks once, with /hooks. There is nobody here to do that.
        options = [
            "--dangerously-bypass-hook-trust",
            "--skip-git-repo-check",
            "--sandbox",
            "danger-full-access",
        ]
        return ["codex", "exec", *options, prompt], {}

    def stream(self, step):
        if not isinstance(step, Use):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": step}],
            }
        elif isinstance(step.arguments, str):
            item = {"type": "custom_tool_call", "name": step.tool, "input": step.arguments}
        else:
            item = {"type": "function_call", "name": step.tool, "arguments": json.dumps(step.arguments)}
        yield {"type": "response.output_item.done", "item": item | {"call_id": f"call_{uuid4().hex}"}}
        yield {"type": "response.completed", "response": {"id": f"resp_{uuid4().hex}"}}


class GeminiCli(Client):
    name, program = "gemini-cli", "gemini"

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def write(self, path, text):
        return Use("write_file", {"file_path": path, "content": text})

    def start(self, url, prompt):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.keep(".gemini/settings.json", json.dumps(settings))
        self.keep(".gemini/trustedFolders.json", json.dumps({str(Path.cwd()): "TRUST_FOLDER"}))
        return ["gemini", "--yolo", "--model", "gemini-2.5-pro", "--prompt", prompt], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "none",
        }

    def stream(self, step):
        is_use = isinstance(step, Use)
        part = {"functionCall": {"name": step.tool, "args": step.arguments}} if is_use else {"text": step}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
