#include "contest.h"

#include <algorithm>

#include "connection.h"

namespace {

constexpr const char *database = "bench_trial";
constexpr double no_limit = 3600;
constexpr double grace_seconds = 6;  // how far a peer may fall behind the fastest before it is cut off

struct Entrant {
    const Contender &contender;
    std::vector<Measurement> trials{};

    [[nodiscard]] Measurement summary() const {
        Measurement all = trials.front();
        std::vector<double> times;
        for (const Measurement &trial : trials) {
            times.push_back(trial.seconds);
            all.peak_bytes = std::max(all.peak_bytes, trial.peak_bytes);
        }
        all.seconds = median(times);
        return all;
    }
};

class Contest {
public:
    Contest(const Case &c, Templates &templates) : case_(c), templates_(templates) {
        for (const Contender &contender : c.contenders) {
            entrants_.push_back({contender});
        }
    }

    void run_round() {
        for (Entrant &entrant : entrants_) {
            if (!entrant.trials.empty() && !worth_repeating(entrant)) {
                continue;
            }
            try {
                take_turn(entrant);
            } catch (const std::exception &error) {
                throw std::runtime_error(entrant.contender.name + ": " + error.what());
            }
        }
    }

    [[nodiscard]] std::vector<Result> results() const {
        std::vector<Result> results;
        results.reserve(entrants_.size());
        for (const Entrant &entrant : entrants_) {
            results.push_back({case_.name, entrant.contender.name, case_.rows, static_cast<int>(entrant.trials.size()),
                               entrant.summary()});
        }
        return results;
    }

private:
    [[nodiscard]] double fastest_peer() const {
        double fastest = no_limit;
        for (const Entrant &entrant : entrants_) {
            if (entrant.contender.role == Role::peer && !entrant.trials.empty() && !entrant.summary().cut_off) {
                fastest = std::min(fastest, entrant.summary().seconds);
            }
        }
        return fastest;
    }

    // Only the two times that make the ratio need a median.
    [[nodiscard]] bool worth_repeating(const Entrant &entrant) const {
        const Measurement so_far = entrant.summary();
        return entrant.contender.role == Role::subject ||
               (entrant.contender.role == Role::peer && !so_far.cut_off && so_far.seconds <= fastest_peer());
    }

    [[nodiscard]] double time_limit(const Entrant &entrant) const {
        if (entrant.contender.role != Role::peer || !entrant.trials.empty()) {
            return no_limit;
        }
        const double subject = entrants_.front().summary().seconds;
        return std::min(fastest_peer() * case_.calls + grace_seconds, 20 * subject * case_.calls + 30);
    }

    void take_turn(Entrant &entrant) {
        const Contender &contender = entrant.contender;
        const Variables variables = with(case_.variables, contender.variables);
        if (!untouched_) {
            templates_.copy(case_, database);
            run_recent_steps(case_, database);
        }
        if (!contender.prepare.empty()) {
            run_setup(database, render(contender.prepare, variables));
        }
        untouched_ = !case_.writes && contender.prepare.empty();

        const Trial trial = run_trial(database, case_, contender, time_limit(entrant));
        if (entrant.trials.empty() && !trial.measured.cut_off) {
            check_agreement(table_digest(variables) + (case_.compare_output ? trial.output : ""));
        }
        entrant.trials.push_back(trial.measured);
    }

    static std::string table_digest(const Variables &variables) {
        const pq::Result result = pq::Connection(database).exec(render("{{check}}", variables));
        std::string digest;
        for (int column = 0; column < result.columns(); ++column) {
            digest += result.text(0, column) + " ";
        }
        return digest;
    }

    void check_agreement(const std::string &outcome) {
        if (first_outcome_.empty()) {
            first_outcome_ = outcome;
        } else if (outcome != first_outcome_) {
            throw std::runtime_error("ends with " + outcome + "\n  but " + case_.subject().name + " with " +
                                     first_outcome_);
        }
    }

    const Case &case_;
    Templates &templates_;
    std::vector<Entrant> entrants_;
    std::string first_outcome_;
    bool untouched_ = false;
};

}  // namespace

std::vector<Result> run_contest(const Case &c, int repeat, Templates &templates) {
    Contest contest(c, templates);
    for (int round = 0; round < repeat; ++round) {
        contest.run_round();
    }
    return contest.results();
}
