# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Private to this collection. A key that a module gives for one of these entries replaces the one here."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Reports what would change, and sends no write.
    support: full
  diff_mode:
    description: Shows the fields that change.
    support: full
"""

    READ_ONLY = r"""
attributes:
  check_mode:
    description: Does the same as a real run.
    support: full
  diff_mode:
    description: The cluster is never changed.
    support: none
"""

    ACTION = r"""
attributes:
  action:
    description: Runs on the controller, and reaches the cluster through modules on the task's host.
    support: full
"""

    # Each module says what it waits for, and gives the default of wait_timeout.
    WAIT = r"""
options:
  wait:
    type: bool
    default: true
  wait_timeout:
    description: The longest wait, in seconds.
    type: int
"""

    REPORTS = r"""
options:
  reports:
    description:
      - Files on the controller to save the whole result in. The ending gives the format, C(.json), C(.md) or C(.html).
      - They are saved in check mode too.
    type: list
    elements: path
    default: []
  show:
    description: Whether to print the result.
    type: bool
    default: true
"""

    # How to read a history in a CSV file.
    SPELLING = r"""
options:
  date_order:
    description: How to read a date such as 01/02/2026 in O(history). Needed only where the file's dates leave a doubt.
    type: str
    choices: [day_first, month_first, year_first]
  decimal_mark:
    description: How to read a number such as 1,500 in O(history). Needed only where the file's numbers leave a doubt.
    type: str
    choices: [point, comma]
  duration_unit:
    description:
      - The unit of a duration in O(history) that is a bare number, and of the first part of one such as C(1:30).
        A unit in the column's header comes first.
    type: str
    choices: [seconds, minutes, hours, days]
"""
