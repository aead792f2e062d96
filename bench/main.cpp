// The benchmark's driver. run.sh builds it, gives it a server and documents its options.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <regex>
#include <thread>

#include "connection.h"
#include "contest.h"
#include "report.h"

namespace {

struct Options {
    long rows = standard_rows;
    int repeat = 3;
    std::string only;
    std::string peers = "all";
    std::string entries = "both";
    std::string setup_only;
    std::filesystem::path results;
    std::filesystem::path chart;
    std::filesystem::path page;
    bool report = false;
    bool list = false;
};

long at_least(long least, const std::string &option, const std::string &value) {
    if (!std::regex_match(value, std::regex("[0-9]{1,9}")) || std::stol(value) < least) {
        throw std::runtime_error(option + " needs a number of at least " + std::to_string(least));
    }
    return std::stol(value);
}

std::string one_of(const std::string &choices, const std::string &option, const std::string &value) {
    if (!std::regex_match(value, std::regex(choices))) {
        throw std::runtime_error(option + " needs one of " + choices);
    }
    return value;
}

Options parse(const std::vector<std::string> &arguments) {
    Options options;
    for (auto at = arguments.begin(); at != arguments.end(); ++at) {
        const std::string &option = *at;
        const auto value = [&] {
            if (++at == arguments.end()) {
                throw std::runtime_error(option + " needs a value");
            }
            return *at;
        };
        if (option == "--rows") {
            options.rows = at_least(10'000, option, value());
        } else if (option == "--repeat") {
            options.repeat = static_cast<int>(at_least(1, option, value()));
        } else if (option == "--only") {
            options.only = value();
        } else if (option == "--headline") {
            options.only = headline;
            options.peers = "close";
            options.entries = "load";
        } else if (option == "--peers") {
            options.peers = one_of("all|close|best|none", option, value());
        } else if (option == "--entries") {
            options.entries = one_of("load|both", option, value());
        } else if (option == "--setup-only") {
            options.setup_only = value();
        } else if (option == "--results") {
            options.results = value();
        } else if (option == "--chart") {
            options.chart = value();
        } else if (option == "--page") {
            options.page = value();
        } else if (option == "--report") {
            options.report = true;
        } else if (option == "--list") {
            options.list = true;
        } else {
            throw std::runtime_error("unknown option " + option + "; try --help");
        }
    }
    return options;
}

std::vector<Case> select_cases(const Options &options, const std::string &pattern) {
    const std::regex names(pattern.empty() ? ".*" : pattern);
    const bool large_too = pattern.contains("10m");
    std::vector<Case> cases = all_cases(options.rows);
    std::erase_if(cases, [&](const Case &c) { return !std::regex_match(c.name, names) || (c.large() && !large_too); });
    if (cases.empty()) {
        throw std::runtime_error("no case matches " + pattern + "; try --list");
    }
    return cases;
}

Case select_contenders(Case c, const Options &options, const Results &results) {
    const std::vector<const Result *> known = results.peers(c);
    std::string best = known.empty() ? "" : known.front()->contender;
    std::vector<Contender> chosen;
    for (const Contender &contender : c.contenders) {
        if (results.version() < contender.first_version || results.version() > contender.last_version) {
            continue;
        }
        if (contender.role == Role::peer && best.empty()) {
            best = contender.name;
        }
        const bool wanted = contender.role == Role::peer
                                ? options.peers == "all" || (options.peers == "close" && !contender.far_behind) ||
                                      (options.peers == "best" && contender.name == best)
                                : contender.role == Role::subject || options.entries == "both";
        if (wanted) {
            chosen.push_back(contender);
        }
    }
    c.contenders = chosen;
    return c;
}

bool has_periods() {
    return pq::Connection().number("SELECT count(*) FROM pg_available_extensions WHERE name = 'periods'") > 0;
}

std::string describe_machine() {
    std::string processor = "an unknown processor";
    std::ifstream cpus("/proc/cpuinfo");
    for (std::string line; std::getline(cpus, line);) {
        if (line.starts_with("model name")) {
            processor = line.substr(line.find(": ") + 2);
        }
    }
    return pq::Connection().text(
               "SELECT name || ' ' || default_version FROM pg_available_extensions WHERE name = 'merge_history'") +
           " in PostgreSQL " + pq::Connection().text("SELECT split_part(current_setting('server_version'), ' ', 1)") +
           " on " + std::to_string(std::thread::hardware_concurrency()) + " cores of " + processor;
}

// A failed case is reported, and the others still run.
bool measure(const Options &options) {
    if (std::getenv("SERVER_HOME") == nullptr) {
        throw std::runtime_error(
            "the benchmark reconfigures its server, so it needs a throwaway one; use bench/run.sh");
    }
    std::vector<Case> pending = select_cases(options, options.only);
    Results results(options.results, pq::Connection().major_version());
    results.measure_on(describe_machine());
    std::cout << results.machine() << '\n';
    if (results.version() == 15 && !has_periods()) {
        std::cout << "The periods extension is not installed, so that peer is skipped.\n";
        for (Case &c : pending) {
            std::erase_if(c.contenders, [](const Contender &contender) { return contender.name == "periods"; });
        }
    }
    Templates templates;
    bool all_ran = true;
    for (; !pending.empty(); pending.erase(pending.begin())) {
        const Case &c = pending.front();
        templates.keep_only_for(pending);
        configure_server(c, options.rows);
        try {
            const std::vector<Result> fresh =
                run_contest(select_contenders(c, options, results), c.large() ? 1 : options.repeat, templates);
            results.record(c, fresh);
            results.save();
            print_case(std::cout, c, results, fresh);
        } catch (const std::exception &error) {
            std::cout << c.name << ": FAILED\n  " << error.what() << '\n' << std::flush;
            all_ran = false;
        }
    }
    return all_ran;
}

void replace_first_table(const std::filesystem::path &page, const std::string &table) {
    std::ifstream in(page);
    std::string text;
    enum { before, within, after } place = before;
    for (std::string line; std::getline(in, line);) {
        if (place == before && line.starts_with('|')) {
            text += table;
            place = within;
        } else if (place != within || !line.starts_with('|')) {
            text += line + '\n';
            place = place == before ? before : after;
        }
    }
    if (!in.eof() || !(std::ofstream(page) << text).flush()) {
        throw std::runtime_error("cannot rewrite " + page.string());
    }
}

void report(const Options &options) {
    const std::vector<Case> shown = select_cases(options, headline);
    std::vector<Results> versions;
    for (int version = 15; version <= 18; ++version) {
        versions.emplace_back(options.results, version);
    }
    std::erase_if(versions, [](const Results &results) { return results.empty(); });
    if (versions.empty()) {
        throw std::runtime_error("there are no results in " + options.results.string());
    }
    std::filesystem::create_directories(options.chart.parent_path());
    std::ofstream chart(options.chart);
    draw_chart(chart, shown, versions);
    if (!chart.flush()) {
        throw std::runtime_error("cannot write " + options.chart.string());
    }
    const std::string summary = summary_table(shown, versions);
    if (!options.page.empty()) {
        replace_first_table(options.page, summary);
    }
    const bool in_full = options.report || options.only.empty();
    if (in_full || options.only == headline) {
        std::cout << summary << '\n';
    }
    if (in_full) {
        for (const Results &results : versions) {
            print_markdown(std::cout, all_cases(options.rows), results);
        }
    }
}

void set_up_for_profiling(const Options &options) {
    const Case c = select_cases(options, options.setup_only).front();
    const std::string database = "merge_history_bench";
    build_tables(c, database);
    std::cout << "-- " << c.name << " is set up in database " << database << ".\n";
    const std::string sql = render(c.subject().script, c.variables);
    for (int call = 1; call <= c.calls; ++call) {
        std::cout << for_call(sql, call) << ";\n";
    }
}

}  // namespace

int main(int argc, char **argv) {
    try {
        const Options options = parse({argv + 1, argv + argc});
        bool succeeded = true;
        if (options.list) {
            for (const Case &c : all_cases(options.rows)) {
                std::println(std::cout, "{:24}{}, {} rows", c.name, c.title, c.rows);
            }
        } else if (!options.setup_only.empty()) {
            set_up_for_profiling(options);
        } else {
            succeeded = options.report || measure(options);
            report(options);
        }
        return succeeded ? 0 : 1;
    } catch (const std::exception &error) {
        std::cerr << "bench: " << error.what() << '\n';
        return 1;
    }
}
