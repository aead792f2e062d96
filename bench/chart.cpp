// A bar for each version's ratio in each case.
#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include "report.h"

namespace {

constexpr int width = 860;
constexpr int plot_left = 270;
constexpr int plot_width = 530;
constexpr int plot_top = 76;
constexpr int bar_height = 11;
constexpr int gap = 8;
constexpr double longest_axis = 10;  // a longer bar is clipped, and its label tells the rest
constexpr std::array colours{"#8fb8de", "#1f5fa8", "#74b49b", "#2a7553"};

void draw_text(std::ostream &out, double x, double y, const std::string &text, const char *attributes = "") {
    std::println(out, "<text x='{:g}' y='{:g}' {}>{}</text>", x, y, attributes, text);
}

void draw_box(std::ostream &out, double x, double y, double box_width, double height, const char *colour) {
    std::println(out, "<rect x='{:g}' y='{:g}' width='{:g}' height='{:g}' fill='{}'/>", x, y, box_width, height,
                 colour);
}

void draw_legend(std::ostream &out, const std::vector<Results> &versions) {
    draw_text(out, 16, 24, "How many times as fast as the fastest SQL", "font-size='16' font-weight='bold'");
    int x = 16;
    for (std::size_t i = 0; i < versions.size(); ++i, x += 130) {
        draw_box(out, x, 36, bar_height, bar_height, colours.at(i));
        draw_text(out, x + 16, 46, "PostgreSQL " + std::to_string(versions[i].version()));
    }
}

}  // namespace

void draw_chart(std::ostream &out, const std::vector<Case> &cases, const std::vector<Results> &versions) {
    std::vector<const Case *> shown;
    double axis = 1;
    for (const Case &c : cases) {
        double best = 0;
        for (const Results &results : versions) {
            best = std::max(best, results.ratio(c).value_or(0));
        }
        if (best > 0) {
            shown.push_back(&c);
            axis = std::min(std::ceil(std::max(axis, best)), longest_axis);
        }
    }
    const auto x_of = [axis](double ratio) { return plot_left + plot_width * std::min(ratio, axis) / axis; };
    const int group_height = bar_height * static_cast<int>(versions.size());
    const int plot_height = (group_height + gap) * static_cast<int>(shown.size());
    const int height = plot_top + plot_height + gap;

    std::println(out,
                 "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}'"
                 " font-family='sans-serif' font-size='12' fill='#222'>",
                 width, height);
    draw_box(out, 0, 0, width, height, "#fff");
    draw_legend(out, versions);
    for (int tick = 0; tick <= static_cast<int>(axis); ++tick) {
        draw_box(out, x_of(tick), plot_top - 4, 1, plot_height, tick == 1 ? "#777" : "#e4e4e4");
        draw_text(out, x_of(tick), plot_top - 10, std::to_string(tick) + "x", "text-anchor='middle'");
    }
    int top = plot_top;
    for (const Case *c : shown) {
        draw_text(out, plot_left - 8, top + group_height / 2.0 + 4, c->title, "text-anchor='end'");
        int y = top;
        for (std::size_t i = 0; i < versions.size(); ++i, y += bar_height) {
            if (const auto ratio = versions[i].ratio(*c)) {
                draw_box(out, plot_left, y, x_of(*ratio) - plot_left, bar_height - 1, colours.at(i));
                draw_text(out, x_of(*ratio) + 5, y + bar_height - 2, ratio_text(*ratio), "font-size='10'");
            }
        }
        top += group_height + gap;
    }
    out << "</svg>\n";
}
