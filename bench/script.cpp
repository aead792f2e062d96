#include "script.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace {

std::string replace_all(std::string text, const std::string &from, const std::string &to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

// Comment lines are left out, so that nobody is timed on reading them.
std::string read_script(const std::string &name) {
    std::ifstream file(std::string(BENCH_SQL_DIR) + "/" + name + ".sql");
    if (!file) {
        throw std::runtime_error("no variable or SQL file is named " + name);
    }
    std::string script;
    for (std::string line; std::getline(file, line);) {
        if (!line.starts_with("--")) {
            script += (script.empty() ? "" : "\n") + line;
        }
    }
    return script;
}

std::string expand(const std::string &name, const Variables &variables) {
    if (const auto dot = name.find('.'); dot != std::string::npos) {
        const std::string alias = name.substr(0, dot + 1);
        return alias + replace_all(expand(name.substr(dot + 1), variables), ", ", ", " + alias);
    }
    const auto variable = variables.find(name);
    return render(variable != variables.end() ? variable->second : read_script(name), variables);
}

}  // namespace

std::string render(const std::string &script, const Variables &variables) {
    std::string sql;
    std::size_t done = 0;
    for (auto open = script.find("{{"); open != std::string::npos; open = script.find("{{", done)) {
        const auto close = script.find("}}", open);
        if (close == std::string::npos) {
            throw std::runtime_error("unclosed {{ in " + script);
        }
        sql += script.substr(done, open - done) + expand(script.substr(open + 2, close - open - 2), variables);
        done = close + 2;
    }
    return sql + script.substr(done);
}

std::string for_call(const std::string &sql, int call) { return replace_all(sql, "$call", std::to_string(call)); }

std::vector<std::string> for_preparing(const std::string &sql) {
    std::vector<std::string> statements;
    std::istringstream text(replace_all(sql, "$call", "$1"));
    for (std::string statement; std::getline(text, statement, ';');) {
        statements.push_back(statement);
    }
    return statements;
}

Variables with(const Variables &base, Variables changes) {
    changes.insert(base.begin(), base.end());
    return changes;
}
