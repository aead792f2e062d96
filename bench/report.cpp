#include "report.h"

#include <algorithm>
#include <format>
#include <ostream>

namespace {

using Row = std::vector<std::string>;

constexpr double megabyte = 1024 * 1024;
constexpr double memory_goal = 200 * megabyte;  // on default settings

std::string three_digits(double value) { return std::format("{:.{}f}", value, value < 10 ? 2 : value < 100 ? 1 : 0); }

std::string time_text(const Measurement &m) {
    const std::string time = m.seconds < 0.001 ? three_digits(1e6 * m.seconds) + " µs"
                             : m.seconds < 1   ? three_digits(1000 * m.seconds) + " ms"
                                               : three_digits(m.seconds) + " s";
    return m.cut_off ? "cut off at " + time : time;
}

std::string size_text(long bytes) {
    const auto size = static_cast<double>(bytes);
    return size < megabyte ? three_digits(size / 1024) + " kB" : three_digits(size / megabyte) + " MB";
}

std::string count_text(long count) {
    std::string text = std::to_string(count);
    for (auto at = static_cast<long>(text.size()) - 3; at > 0; at -= 3) {
        text.insert(at, ",");
    }
    return text;
}

std::string goal_text(double goal, bool met, const char *unit = "x") {
    return goal > 0 ? std::format("{:g}{}{}", goal, unit, met ? "" : ", missed") : "none";
}

std::string memory_goal_text(const Measurement &m) {
    return goal_text(memory_goal / megabyte, static_cast<double>(m.peak_bytes) < memory_goal, " MB");
}

std::string code(const std::string &name) { return "`" + name + "`"; }

std::string table_text(const Row &header, std::vector<Row> rows) {
    rows.insert(rows.begin(), {header, Row(header.size(), "---")});
    std::string text;
    for (const Row &row : rows) {
        for (const std::string &cell : row) {
            text += "| " + cell + ' ';
        }
        text += "|\n";
    }
    return text;
}

void print_table(std::ostream &out, const std::string &heading, const Row &header, const std::vector<Row> &rows) {
    if (!rows.empty()) {
        out << "### " << heading << "\n\n" << table_text(header, rows) << '\n';
    }
}

std::vector<Row> ratio_rows(const std::vector<Case> &cases, const Results &results) {
    std::vector<Row> rows;
    for (const Case &c : cases) {
        if (const auto ratio = results.ratio(c)) {
            const Result &ours = *results.subject(c);
            const Result &peer = *results.peers(c).front();
            rows.push_back({code(c.name), c.title, count_text(ours.rows), time_text(ours.measured),
                            time_text(peer.measured) + " (" + peer.contender + ")", ratio_text(*ratio),
                            goal_text(c.goal, *ratio >= c.goal),
                            size_text(ours.measured.wal_bytes) + " / " + size_text(peer.measured.wal_bytes),
                            size_text(ours.measured.peak_bytes) + " / " + size_text(peer.measured.peak_bytes)});
        }
    }
    return rows;
}

std::vector<Row> contender_rows(const std::vector<Case> &cases, const Results &results) {
    std::vector<Row> rows;
    for (const Case &c : cases) {
        const Result *load = results.find(c.name, "load");
        const Result *merge = results.find(c.name, "merge");
        std::string peers;
        for (const Result *peer : results.peers(c)) {
            peers += (peers.empty() ? "" : ", ") + peer->contender + " " + time_text(peer->measured);
        }
        if (load != nullptr) {
            rows.push_back({code(c.name), time_text(load->measured), merge ? time_text(merge->measured) : "", peers});
        }
    }
    return rows;
}

std::vector<Row> growth_rows(const std::vector<Case> &cases, const Results &results) {
    std::vector<Row> rows;
    for (const Case &c : cases) {
        if (const auto growth = results.growth(c)) {
            const Result &small = *results.find(c.growth->baseline, c.subject().name);
            const Result &large = *results.subject(c);
            rows.push_back({code(c.name), c.title, count_text(small.rows) + " to " + count_text(large.rows),
                            time_text(small.measured) + " to " + time_text(large.measured),
                            ratio_text(*growth) + (c.growth->per_row ? " per row" : " per call"),
                            goal_text(c.growth->limit, *growth <= c.growth->limit)});
        }
    }
    return rows;
}

std::vector<Row> memory_rows(const std::vector<Case> &cases, const Results &results) {
    std::vector<Row> rows;
    for (const Case &c : cases) {
        for (const Contender &entry : c.contenders) {
            const Result *result = results.find(c.name, entry.name);
            if (c.default_settings && entry.role != Role::peer && result != nullptr) {
                rows.push_back({code(c.name), count_text(result->rows), code(entry.name), time_text(result->measured),
                                size_text(result->measured.peak_bytes), memory_goal_text(result->measured)});
            }
        }
    }
    return rows;
}

}  // namespace

std::string ratio_text(double ratio) { return three_digits(ratio) + "x"; }

void print_case(std::ostream &out, const Case &c, const Results &results, const std::vector<Result> &fresh) {
    out << c.name << ": " << c.title << ", " << count_text(c.rows) << " rows\n";
    for (const Result &r : fresh) {
        std::println(out, "  {:20}{:>18}  n={}  WAL{:>9}  memory{:>9}", r.contender, time_text(r.measured), r.trials,
                     size_text(r.measured.wal_bytes), size_text(r.measured.peak_bytes));
    }
    if (const auto ratio = results.ratio(c)) {
        const Result &peer = *results.peers(c).front();
        const bool stored = !std::ranges::contains(fresh, peer.contender, &Result::contender);
        out << "  => " << ratio_text(*ratio) << " against " << peer.contender
            << (stored ? " (stored: " + time_text(peer.measured) + ")" : "") << "; goal "
            << goal_text(c.goal, *ratio >= c.goal) << '\n';
    }
    if (const auto growth = results.growth(c)) {
        out << "  => " << ratio_text(*growth) << " the time of " << c.growth->baseline
            << (c.growth->per_row ? " per row" : "") << "; goal at most "
            << goal_text(c.growth->limit, *growth <= c.growth->limit) << '\n';
    }
    out.flush();
}

std::string summary_table(const std::vector<Case> &cases, const std::vector<Results> &versions) {
    Row header{"Case"};
    for (const Results &results : versions) {
        header.insert(header.end(), {"On " + std::to_string(results.version()) + ": ours / SQL", "Ratio"});
    }
    std::vector<Row> rows;
    for (const Case &c : cases) {
        Row row{c.title};
        bool measured = false;
        for (const Results &results : versions) {
            const auto ratio = results.ratio(c);
            measured = measured || ratio;
            row.push_back(ratio ? time_text(results.subject(c)->measured) + " / " +
                                      time_text(results.peers(c).front()->measured)
                                : "");
            row.push_back(ratio ? ratio_text(*ratio) : "");
        }
        if (measured) {
            rows.push_back(row);
        }
    }
    return table_text(header, rows);
}

void print_markdown(std::ostream &out, const std::vector<Case> &cases, const Results &results) {
    out << "## PostgreSQL " << results.version() << "\n\n" << results.machine() << ".\n\n";
    print_table(out, "Against the fastest SQL",
                {"case", "what", "rows", "merge_history", "fastest SQL", "ratio", "goal", "WAL, ours / SQL",
                 "memory, ours / SQL"},
                ratio_rows(cases, results));
    print_table(out, "Both entries and every peer", {"case", "`load`", "`merge`, all rows fetched", "peers"},
                contender_rows(cases, results));
    print_table(out, "As the table grows", {"case", "what", "rows", "time", "growth", "goal, at most"},
                growth_rows(cases, results));
    print_table(out, "Memory on default settings",
                {"case", "rows", "entry", "time", "with workers and shared", "goal, under"},
                memory_rows(cases, results));
}
