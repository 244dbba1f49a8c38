"""From a parse to who is who: names, people, pronouns, speakers, numbers and stance."""
