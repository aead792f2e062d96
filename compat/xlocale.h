// conda-forge's PostgreSQL headers ask for <xlocale.h>, which glibc has folded into <locale.h>.
#include <locale.h>
