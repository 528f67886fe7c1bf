//! The CEL that turns the table into one pod's amounts. It is the same for every agent, and mirrors `rules::size`.
//!
//! Each stage is a map by container and field. Amounts are 64-bit integers of millicores or bytes, but of mebibytes for
//! GOMEMLIMIT. A field that is not set is -1.

use serde_json::Value;

use super::cel::variable;
use super::table::ANY_GROUP;
use crate::model::object::Json;

const NODE: &str = "\
{'cpu': [1000.0, 0.5], 'memory': [1.0, 0.99], 'pods': [1.0, 0.0]}.transformMap(resource, by,
  int(quantity(string(params.status.allocatable[?resource].orValue('0'))).asApproximateFloat() * by[0] + by[1]))";

const WRITTEN: &str = "\
variables.texts.transformMap(name, texts, texts.transformMap(field, text,
  text == '' || field == 'GOMEMLIMIT' ? -1 :
  int(quantity(text).asApproximateFloat() * (field.endsWith('cpu') ? 1000.0 : 1.0) + 0.5)))";

/// A group's rows come after those for any group, so a container's last row counts.
const TERMS: &str = "\
// Each cell as a map from its words to their numbers, in whole units and millionths. A plain amount has no word.
variables.rows.transformMapEntry(i, row,
  row[1] in variables.containers && variables.rows.map(other, other[1]).lastIndexOf(row[1]) == i,
  {row[1]: {'requests/cpu': 2, 'limits/cpu': 3, 'requests/memory': 4, 'limits/memory': 5, 'GOMEMLIMIT': 6}
    .transformMap(field, column, row[column].replace(' + ', ', ').split(', ').transformMapEntry(j, term,
      {term.find('m(in|ax)( keep)?|keep|none|if .*|%|/.*'):
        [int('0' + term.find('[0-9]+')), int(double('0' + term.find('[.][0-9]+')) * 1000000.0 + 0.5)]
          .map(number, term.contains('Mi') ? number * 1048576 : number)}))})";

/// A whole term in millionths could overflow.
const SUMS: &str = "\
// Each number is multiplied by by[0] and divided by by[1]. Only the sum is rounded down.
variables.terms.transformMap(name, cells, cells.transformMap(field, terms, field != 'GOMEMLIMIT', [
  {'': [1, 1], '%': [variables.node[field.split('/')[1]], 100], '/core': [variables.node.cpu, 1000], '/pod': [variables.node.pods, 1]}
    .transformList(word, by, word in terms,
      [terms[word][0] * by[0] + terms[word][1] * (by[0] / 1000000), terms[word][1] * (by[0] % 1000000), by[1]])
  ].map(parts, parts.map(p, p[0] / p[2]).sum() + parts.map(p, (p[0] % p[2] * 1000000 + p[1]) / p[2]).sum() / 1000000)[0]))";

const BOUNDED: &str = "\
// Each amount within its bounds: first exact, then with memory that depends on the node rounded down to a mebibyte.
variables.sums.transformMap(name, sums, sums.transformMap(field, sum,
  [variables.written[name][field]].map(kept, kept == 0 && field.startsWith('limits/') ? -1 : kept).map(kept,
  [variables.terms[name][field]].map(terms,
    'keep' in terms && size(terms) == 1 ? [kept, kept] :
    'none' in terms || 'if set' in terms && kept < 0 ? [-1, -1] :
    [sum + ('keep' in terms && kept > 0 ? kept : 0)].map(asked,
      [1, field.endsWith('memory') && ['%', '/core', '/pod'].exists(word, word in terms) ? 1048576 : 1].map(step,
        'max' in terms && asked > terms['max'][0] ? terms['max'][0] :
        [asked / step * step, 'min' in terms ? terms['min'][0] : 0].max()))[0]
    .map(amount, 'min keep' in terms && amount < kept || 'max keep' in terms && kept >= 0 && amount > kept ? kept : amount)
  )[0])[0]))";

const GO_MEM_LIMITS: &str = "\
variables.terms.transformMap(name, cells, [variables.bounded[name]['limits/memory']].map(limit,
  'keep' in cells.GOMEMLIMIT || limit[1] < 0
    || 'if resized' in cells.GOMEMLIMIT && limit[1] == variables.written[name]['limits/memory'] ? -1 :
  [cells.GOMEMLIMIT['%'][0] * 10000 + cells.GOMEMLIMIT['%'][1] / 100].map(share,
    (limit[0] / 1000000 * share + limit[0] % 1000000 * share / 1000000) / 1048576)[0])[0])";

/// A later version of the manifest may have a lower limit, and the server refuses a request above it.
const SIZED: &str = "\
// A request is lowered to its limit.
variables.written.transformMap(name, written, written.transformMap(field, amount,
  !(name in variables.terms) ? amount :
  field == 'GOMEMLIMIT' ? variables.goMemLimits[name] :
  [[field, field.replace('requests/', 'limits/')].map(side, variables.bounded[name][side][1])]
    .map(pair, pair[1] >= 0 && pair[1] < pair[0] ? pair[1] : pair[0])[0]))";

/// A request that is not set is as large as its limit.
const FITS: &str = "\
['cpu', 'memory'].all(r, variables.all.filter(c, variables.places[c.name].startsWith('/spec/containers/') || has(c.restartPolicy))
  .map(c, [variables.sized[c.name]].map(own, int(own[own['requests/' + r] >= 0 ? 'requests/' + r : 'limits/' + r]))[0])
  .filter(amount, amount > 0).sum() <= variables.node[r])";

const WANTED: &str = "\
// A pod that its node could never hold keeps the manifest's size, so that the node has an agent.
variables.fits ? dyn(variables.sized) : dyn(variables.written)";

/// The variables that lead from the `table` and `variables.group` to `written` and `wanted`.
pub fn variables(table: &[Value]) -> Vec<Value> {
    let parts: Vec<String> = table.iter().map(|part| format!("variables.{}", part.text(&["name"]))).collect();
    let rows = format!("({}).filter(row, row[0] in ['{ANY_GROUP}', variables.group])", parts.join(" + "));
    let stages = [
        ("node", NODE),
        ("written", WRITTEN),
        ("rows", &rows),
        ("terms", TERMS),
        ("sums", SUMS),
        ("bounded", BOUNDED),
        ("goMemLimits", GO_MEM_LIMITS),
        ("sized", SIZED),
        ("fits", FITS),
        ("wanted", WANTED),
    ];
    stages.map(|(name, expression)| variable(name, expression)).into()
}
