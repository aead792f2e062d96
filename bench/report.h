// Results as text for the terminal, as Markdown for the docs, and as a chart.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "results.h"

std::string ratio_text(double ratio);

void print_case(std::ostream &out, const Case &c, const Results &results, const std::vector<Result> &fresh);
std::string summary_table(const std::vector<Case> &cases, const std::vector<Results> &versions);
void print_markdown(std::ostream &out, const std::vector<Case> &cases, const Results &results);
void draw_chart(std::ostream &out, const std::vector<Case> &cases, const std::vector<Results> &versions);
