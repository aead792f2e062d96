#include "results.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

Results::Results(const std::filesystem::path &folder, int version)
    : file_(folder / ("pg" + std::to_string(version) + ".tsv")), version_(version) {
    std::ifstream in(file_);
    if (!in) {
        return;
    }
    std::string header;
    std::getline(in.ignore(2), machine_);
    std::getline(in, header);
    for (Result r; in >> r.case_name >> r.contender >> r.rows >> r.trials >> r.measured.seconds >> r.measured.cut_off >>
                   r.measured.wal_bytes >> r.measured.peak_bytes;) {
        results_.push_back(r);
    }
    if (!in.eof()) {
        throw std::runtime_error("cannot read " + file_.string());
    }
}

void Results::measure_on(const std::string &machine) {
    if (machine != machine_) {
        results_.clear();
        machine_ = machine;
    }
}

void Results::record(const Case &c, const std::vector<Result> &fresh) {
    std::erase_if(results_, [&](const Result &old) {
        const bool retaken = std::ranges::count(fresh, old.contender, &Result::contender) > 0;
        const bool gone = std::ranges::count(c.contenders, old.contender, &Contender::name) == 0;
        return old.case_name == c.name && (retaken || gone || old.rows != c.rows);
    });
    results_.append_range(fresh);
    std::ranges::stable_sort(results_, {}, &Result::case_name);
}

void Results::save() const {
    std::filesystem::create_directories(file_.parent_path());
    std::ofstream out(file_);
    out << "# " << machine_ << "\ncase\tcontender\trows\ttrials\tseconds\tcut_off\twal_bytes\tpeak_bytes\n";
    for (const Result &r : results_) {
        out << r.case_name << '\t' << r.contender << '\t' << r.rows << '\t' << r.trials << '\t' << r.measured.seconds
            << '\t' << r.measured.cut_off << '\t' << r.measured.wal_bytes << '\t' << r.measured.peak_bytes << '\n';
    }
    if (!out.flush()) {
        throw std::runtime_error("cannot write " + file_.string());
    }
}

const Result *Results::find(const std::string &case_name, const std::string &contender) const {
    const auto found = std::ranges::find_if(
        results_, [&](const Result &r) { return r.case_name == case_name && r.contender == contender; });
    return found == results_.end() ? nullptr : &*found;
}

std::vector<const Result *> Results::peers(const Case &c) const {
    std::vector<const Result *> peers;
    for (const Contender &contender : c.contenders) {
        const Result *result = find(c.name, contender.name);
        if (result != nullptr && contender.role == Role::peer) {
            peers.push_back(result);
        }
    }
    std::ranges::sort(peers, {}, [](const Result *r) { return std::pair(r->measured.cut_off, r->measured.seconds); });
    return peers;
}

std::optional<double> Results::ratio(const Case &c) const {
    const Result *ours = subject(c);
    const std::vector<const Result *> theirs = peers(c);
    if (ours == nullptr || theirs.empty()) {
        return {};
    }
    return theirs.front()->measured.seconds / ours->measured.seconds;
}

std::optional<double> Results::growth(const Case &c) const {
    const Result *large = subject(c);
    const Result *small = c.growth ? find(c.growth->baseline, c.subject().name) : nullptr;
    if (large == nullptr || small == nullptr) {
        return {};
    }
    const double scale = c.growth->per_row ? static_cast<double>(large->rows) / static_cast<double>(small->rows) : 1;
    return large->measured.seconds / small->measured.seconds / scale;
}
