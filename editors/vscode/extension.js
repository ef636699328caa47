const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("taurec").get("path"), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "tau" }));
  client = new LanguageClient("taurec", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
