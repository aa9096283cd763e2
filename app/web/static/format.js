// Numbers and times, worded as the terminal words them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const sign = (value) => (value > 0 ? "+" : value < 0 ? "−" : "");

export const number = (value) => value.toLocaleString("en");
export const short = (value) => compact.format(value).replace("K", "k");
export const signed = (value) => sign(value) + number(Math.abs(value));
export const signedShort = (value) => sign(value) + short(Math.abs(value));
export const range = (low, high, word = signed) => (low === high ? word(low) : `${word(low)} to ${word(high)}`);
export const known = (totals) => totals.measured + totals.costs;
export const estimated = (totals) => range(totals.low - known(totals), totals.high - known(totals));
export const percent = (share) => `${sign(share)}${Math.abs(share * 100).toFixed(1)}%`;
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const bytes = (size) => (size < 1000 ? `${size} B` : `${number(Math.round(size / 1000))} KB`);

export function dollars(usd) {
  if (usd == null) return "no price";
  const digits = usd && Math.abs(usd) < 0.01 ? 4 : 2;
  const amount = Math.abs(usd).toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return `${usd < 0 ? "−" : ""}$${amount}`;
}

const DAY = { day: "numeric", month: "short" };
export const dayName = (day) => new Date(`${day}T12:00`).toLocaleDateString("en", DAY);
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en", { ...DAY, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const usageTotal = (usage) => usage.input + usage.output + usage.cache_read + usage.cache_write;
